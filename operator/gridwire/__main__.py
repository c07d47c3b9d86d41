from gridwire.cli.main import main

main(prog_name="gridwire")
