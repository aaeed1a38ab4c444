"""One module for each area of kymo."""
