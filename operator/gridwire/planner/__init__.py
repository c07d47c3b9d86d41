"""Pure: from what should exist, what does and the time, to actions and status."""
