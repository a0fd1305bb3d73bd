"""What each result hands over to be shown, one file a result.

A summary is frozen data. A field that only a plot or a report needs, and that takes work, is a
function which does that work when it is called.
"""
