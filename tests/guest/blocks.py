"""Shell commands that show what is left where files used to be. Reading a whole disk is too slow under emulation."""

_ROOT = '"$(findmnt -no SOURCE /)"'
_LIST = "/var/lib/noted-blocks"
READ_NOTED_BLOCKS = (
    f"[ -s {_LIST} ] && for block in $(cat {_LIST}); do "
    f"dd if={_ROOT} bs=4k skip=$block count=1 iflag=direct status=none; done | tr -d '\\0'"
)


def note_blocks(*paths):
    listing = "; ".join(f"debugfs -R 'blocks {path}' {_ROOT} 2>/dev/null >>{_LIST}" for path in paths)
    return f"sync; {listing}"
