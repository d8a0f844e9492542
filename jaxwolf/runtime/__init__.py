"""How computations run: devices, memory, threads, compiled programs and progress."""
