"""The command line, the GTP engine, the analysis protocol and the web page."""

__version__ = "0.4.0"
