"""Text, plots and pages, each made from a result's summary. `summaries` defines those."""
