"""Names the labels on the objects that Podium creates."""

COMPETITION = "podium.dev/competition"
PHASE = "podium.dev/phase"
SUBMISSION = "podium.dev/submission"
ROLE = "podium.dev/role"
NETWORK = "podium.dev/network"
VOLUME = "podium.dev/volume"  # on the pods of a volume that only one node can mount
RESTORING = "podium.dev/restoring"  # the operator waits for the status that `podium restore` will bring
# On a PodTemplate, this says that the operator clears away the pods that commands leave. On a transfer pod, it holds
# the digest of the template, and says that commands may share the pod.
REUSABLE = "podium.dev/reusable"
STEP = "podium.dev/step"  # Resolve, Install, Predict or Score
SUBMITTED_IMAGE = "podium.dev/submitted-image"  # on a pod whose submission container is the participant's image
STANDBY = "podium.dev/standby"  # on a pod that was started early: the Phase that it was kept for
RESCORE_ASKED = "podium.dev/rescore-asked"  # when the console last asked for a rescore of its whole Phase
JOB_NAME = "batch.kubernetes.io/job-name"

MANAGED = {"app.kubernetes.io/managed-by": "podium"}
WATCHED = f"{ROLE} in (run,download,staging,analysis)"
WATCHED_PODS = f"{ROLE} in (run,download,staging,analysis,site,transfer)"
ANALYSIS_ROLE = "analysis"
SUBMISSION_ROLES = ("run", "download")
