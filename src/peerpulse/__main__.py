from peerpulse.cli.main import main

main()
