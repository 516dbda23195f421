from alphazero_app.cli import main

main()
