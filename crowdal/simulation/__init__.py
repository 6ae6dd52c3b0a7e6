"""The engine in memory: simulated crowds, replays of real logs, and baselines."""
