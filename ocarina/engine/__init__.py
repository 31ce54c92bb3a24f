"""The tick as named steps, and the rules for queueing, retrying and alerting."""
