"""`ocarina serve`: the dashboard and the HTTP API, in a thread beside the clock."""
