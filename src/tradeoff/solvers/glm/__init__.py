"""Penalised linear models under any loss: one Newton loop, and an inner solver a penalty."""
