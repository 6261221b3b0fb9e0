# The agent's settings. docs/configuration.md lists the keys.
{}
