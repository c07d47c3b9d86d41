from gridwire.controller.command import command

command(prog_name="gridwire operator")
