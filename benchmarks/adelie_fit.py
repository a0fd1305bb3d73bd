"""Prints the CPU seconds of adelie's validated lasso path. It runs where adelie is installed."""

import sys
import time

import adelie
import numpy as np

if __name__ == "__main__":
    with np.load(sys.argv[1]) as given:
        X, y = np.asfortranarray(given["X"]), given["y"].astype(float)
        loss = adelie.glm.binomial(y) if given["logistic"] else adelie.glm.gaussian(y)
        path = {"min_ratio": float(given["least"]), "lmda_path_size": int(given["penalties"])}
        folds = int(given["folds"])
    start = time.process_time()
    adelie.cv_grpnet(X, loss, n_folds=folds, n_threads=1, progress_bar=False, **path)
    print(time.process_time() - start)
