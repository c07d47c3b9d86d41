"""The API group, and every label and annotation that Gridwire reads or writes."""

GROUP = "gridwire.io"
VERSION = "v1alpha1"
API_VERSION = f"{GROUP}/{VERSION}"
FINALIZER = f"{GROUP}/ordered-stop"
KIT_PORT = 9470

# Label of every child.
APPLICATION = f"{GROUP}/application"

# Label of the ConfigMap that holds an Application's usage.
USAGE = f"{GROUP}/usage"

# Label of the Secrets that hold an Application's revisions. Its value is the number.
REVISION = f"{GROUP}/revision"

# Label of what holds an ApplicationSnapshot's data. Its value is that one's UID.
SNAPSHOT = f"{GROUP}/snapshot"

# Label of a copy that a move or a restore has not finished. Its value is the Application.
COPY_FOR = f"{GROUP}/copy-for"

# Label of the Secret in which a handover saves a VirtualMachine, and the annotation with that one's UID.
ADOPTED_BY = f"{GROUP}/adopted-by"
ADOPTED_UID = f"{GROUP}/adopted-uid"

# KubeVirt's label of the claim with a VirtualMachine's TPM and EFI variables.
STATE_OF_VM = "persistent-state-for"

# Labels of launcher pods alone: CDI copies a DataVolume's labels to its importer pod.
LAUNCHER = f"{GROUP}/launcher"
LAUNCHER_MEMBER = f"{GROUP}/member"
LAUNCHER_ROLE = f"{GROUP}/role"
"""The member, whichever copy of an assembly it is in."""
LAUNCHER_INSTANCE = f"{GROUP}/vm"
LAUNCHER_WIRED = f"{GROUP}/wired"
"""On those that have terminals, which bridge wires keep on one node."""
LAUNCHER_FAILOVER = f"{GROUP}/failover-group"

# Annotations of children.
INSTANCE = f"{GROUP}/instance"
MADE_AS = f"{GROUP}/made-as"
"""APPLICATION/NAME. A copy under another name, or a stranger with our label, does not match it."""
DIGEST = f"{GROUP}/digest"
GENERATION = f"{GROUP}/generation"
"""Of a VirtualMachine, as Gridwire last wrote it. What a webhook added to that write is no drift."""
KIT = f"{GROUP}/kit"
BOOT_REVISION = f"{GROUP}/boot-revision"
CONFIG_REVISION = f"{GROUP}/config-revision"
ASPECTS = f"{GROUP}/aspects"
"""A digest for each thing that an instance is made from, so that a restart can name its cause."""
POWERED_ON = f"{GROUP}/powered-on"
VOLUME = f"{GROUP}/volume"
SOURCE = f"{GROUP}/source"
RESETS = f"{GROUP}/resets"
RESET_KEY = f"{GROUP}/reset-key"
"""Where the ledger counts a volume's resets, if not under its name."""
SIZE = f"{GROUP}/size"
"""Of the disk that a claim was made or grown for. A claim on a file system is larger."""
GROWN_FROM = f"{GROUP}/grown-from"
STANDS_FOR = f"{GROUP}/stands-for"
"""On a claim that a move or a restore has made: its key in the ledger's replacements."""
LOCKED_BY = f"{GROUP}/lent-to"
"""On a claim while `gridwire volume cp` or `gridwire branch` has it. No instance boots with it meanwhile."""
BOOT = f"{GROUP}/boot"
"""On a migration: the UID of the VirtualMachineInstance that it moves."""
ATTEMPT = f"{GROUP}/attempt"
"""On a migration that a drain has caused: which try it is."""
RETAIN = f"{GROUP}/retain"
ADOPTED_FROM = f"{GROUP}/adopted-from"
OWN_LABELS = f"{GROUP}/labels"
OWN_ANNOTATIONS = f"{GROUP}/annotations"
"""These two list the keys that the manifest has asked for, so that one which it drops can be taken off."""

# Requests, as annotations of an Application. GitOps tools leave alone what they did not write.
POWER = f"{GROUP}/power"
"""A JSON object from instance to Running or Stopped."""
RESTART = f"{GROUP}/restart"
"""UIDs of VirtualMachineInstances, with commas. A UID can be acted on only once."""
RECLONE = f"{GROUP}/reclone"
"""UIDs of claims or of their DataVolumes, with commas."""
APPROVED = f"{GROUP}/approved"
"""The status.revision that may roll out under updatePolicy: Manual."""
RESTORING = f"{GROUP}/restoring"
"""`gridwire restore` has suspended it, and may be run again if it was cut short."""
HANDED_OVER = f"{GROUP}/handed-over"
"""The last VirtualMachine that `gridwire handover` has deleted."""
NEW_LEDGER = f"{GROUP}/new-ledger"
"""Accepts what a lost ledger's replacement changes. The status gives the value."""
