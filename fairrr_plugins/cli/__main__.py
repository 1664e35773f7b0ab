from fairrr_plugins.cli import main

main()
