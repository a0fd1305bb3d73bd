"""The bi-level driver, and the rules that choose among scored candidates."""
