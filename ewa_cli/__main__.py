from ewa_cli.commands.main import main

main()
