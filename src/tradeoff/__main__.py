from tradeoff.cli.main import main

main()
