"""The POSIX sh kit that runs inside appliances, and the client side of its protocol."""
