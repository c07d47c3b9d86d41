"""Taking over VirtualMachines that exist already."""
