"""Reading, planning and operating Applications, and the classes that they may use."""
