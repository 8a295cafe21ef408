"""Daemons built with tests/faults/inject.c, and the orders that make their calls fail."""
import contextlib
import enum
import mmap
import os

from support.paths import BUILD

SOAK = bool(os.environ.get("BLINDPICK_TEST_SOAK"))
FOR_EVER = 1 << 62


class Fault(enum.IntEnum):
    ALLOCATION = 1
    DATABASE_CALL = 2
    DATABASE_REPLY = 3
    DISK_WRITE = 4
    DISK_SYNC = 5
    RUN_WRITE = 6  # to the folder of a run, but for the files of its daemons
    FOLDER_WRITE = 7  # to any file there


class Faults:
    def __init__(self, folder):
        self.path = folder / "fault-orders"
        self.path.write_bytes(bytes(32))
        with open(self.path, "r+b") as file:
            self.orders = memoryview(mmap.mmap(file.fileno(), 0)).cast("q")

    def launch(self, launch, role, **options):
        return launch(role, program=BUILD / "tests" / f"faulty-{role}",
                      env={"FAULT_ORDERS": str(self.path)}, **options)

    def environment(self, folder):
        """For a command whose writes to that folder are to take orders: see full_disk.c."""
        return {"FAULT_ORDERS": self.path, "FAULT_FOLDER": folder,
                "LD_PRELOAD": BUILD / "tests/full_disk.so",
                "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"}

    @contextlib.contextmanager
    def failing(self, fault, first=1, last=FOR_EVER):
        """Fails the calls of one kind that are numbered `first` to `last`, counting from now."""
        self.orders[1], self.orders[2], self.orders[3] = first, last, 0
        self.orders[0] = fault
        try:
            yield
        finally:
            self.orders[0] = 0

    @property
    def calls(self):
        """How many calls the last order counted."""
        return self.orders[3]
