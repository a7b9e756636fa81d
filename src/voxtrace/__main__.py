from voxtrace.cli import main

main()
