"""The Kubernetes API, as the operator, the command line and the web page reach it."""
