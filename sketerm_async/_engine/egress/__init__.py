"""The ways out to the network: an identity's own proxy, tunnels and the network namespace."""
