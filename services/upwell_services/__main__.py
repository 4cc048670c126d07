"""`python -m upwell_services` is the `upwell` command."""

from upwell_services.cli.main import main

if __name__ == "__main__":
    main()
