"""The entry point, which must work without the extra's packages."""

import sys


def main() -> int:
    try:
        from costvol._ros.bags.command import run
    except ModuleNotFoundError as error:
        print(f"costvol-bag: {error.name} is missing: pip install 'costvol[bags]'", file=sys.stderr)
        return 1
    return run()


if __name__ == "__main__":
    sys.exit(main())
