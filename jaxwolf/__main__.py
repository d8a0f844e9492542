"""The command line as a process of its own."""

import gc


def run() -> None:
    # Importing makes a million objects that stay. Collecting would go through them again and
    # again, and once more at the exit.
    gc.set_threshold(200_000)
    from jaxwolf.cli import main

    try:
        main(prog_name="jaxwolf")
    finally:
        gc.freeze()


if __name__ == "__main__":
    run()
