"""What people do with a running cluster. The command line and the web page share it."""
