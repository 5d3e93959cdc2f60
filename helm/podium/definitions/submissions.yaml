# Generated from the models in operator/podium/api by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: submissions.podium.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: podium.dev
  scope: Namespaced
  names:
    kind: Submission
    plural: submissions
    singular: submission
    shortNames:
    - sub
    categories:
    - podium
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Phase
      jsonPath: .spec.phase
      type: string
      priority: 0
    - name: Participant
      jsonPath: .spec.participant
      type: string
      priority: 0
    - name: State
      jsonPath: .status.state
      type: string
      priority: 0
    - name: Reason
      jsonPath: .status.reason
      type: string
      priority: 0
    - name: Runs
      jsonPath: .status.progress
      type: string
      priority: 0
    - name: Scores
      jsonPath: .status.scores
      type: string
      priority: 1
    - name: Message
      jsonPath: .status.message
      type: string
      priority: 1
    - name: Age
      jsonPath: .metadata.creationTimestamp
      type: date
      priority: 0
    schema:
      openAPIV3Schema:
        type: object
        description: One participant's results, code or image, to be evaluated once.
        required:
        - spec
        x-kubernetes-validations:
        - rule: size(self.metadata.name) <= 63
          message: a name has at most 63 characters
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: What was submitted.
            properties:
              phase:
                description: The Phase to submit to.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                type: string
              participant:
                description: Who holds the quota and the leaderboard row. A team is one participant.
                maxLength: 100
                minLength: 1
                pattern: ^[^\x00-\x1f\x7f]+$
                type: string
              source:
                description: The results, the code or the image.
                properties:
                  files:
                    additionalProperties:
                      type: string
                    maxProperties: 500
                    minProperties: 1
                    type: object
                    description: Small text files by path; nested paths are fine. At most 1 MB in all.
                  upload:
                    maxLength: 64
                    pattern: ^[0-9a-fA-F]{64}$
                    type: string
                    description: The SHA-256 of a file that the CLI or the site put on the Competition's volume.
                  sha256:
                    maxLength: 64
                    pattern: ^[0-9a-fA-F]{64}$
                    type: string
                    description: 'With `url`: the digest that the download must have.'
                  filename:
                    maxLength: 255
                    pattern: ^[^/\x00-\x1f]*[^/.\x00-\x1f][^/\x00-\x1f]*$
                    type: string
                    description: 'With `url`, `upload` or `local`: the file''s name. Its ending tells whether it is an archive.'
                  local:
                    maxLength: 4096
                    minLength: 1
                    type: string
                    description: A file, folder or archive of any size, relative to the manifest. `podium apply` makes an
                      `upload` of it, and `kubectl apply` is refused.
                  url:
                    maxLength: 8192
                    pattern: ^[hH][tT][tT][pP][sS]?://[^\s]+$
                    type: string
                    description: An http(s) address that is public, or on a host that the Competition allows.
                  image:
                    maxLength: 512
                    minLength: 1
                    type: string
                    description: A container image that the Phase's `submissionImages` allows, by tag or by digest.
                  packed:
                    type: boolean
                    description: 'With `upload`: a Job must first unpack the archive. The site and `podium submit` set it
                      for a large one. Without it, the first run finds that out, and starts again afterwards.'
                type: object
                x-kubernetes-validations:
                - message: set exactly one of files, url, upload, image
                  rule: '[has(self.files), has(self.url), has(self.upload), has(self.image)].exists_one(set, set) || has(self.local)'
                - message: the cluster cannot read a local file; use `podium apply`, or put here the source that `podium upload`
                    prints
                  rule: '!has(self.local)'
                - message: sha256 goes with url
                  rule: '!has(self.sha256) || has(self.url)'
                - message: filename goes with url or upload
                  rule: '!has(self.filename) || has(self.url) || has(self.upload) || has(self.local)'
              answers:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                description: 'By the name of each question in the Phase''s `form`: text, true or false, or a list. They can
                  be corrected.'
              test:
                default: false
                description: An organiser's trial, outside the schedule, the quota and the leaderboard.
                type: boolean
              baseline:
                default: false
                description: An organiser's reference result, outside the schedule and the quota. The leaderboard shows it
                  with no rank.
                type: boolean
              submittedAt:
                format: date-time
                type: string
                description: 'Set by the site or `podium submit` to the time of the last byte, and by a restore or a migration.
                  Default: the time the object was created.'
              migratedFrom:
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                type: string
                description: Set by a migration, to the Submission that this one repeats. It is outside the schedule and the
                  quota.
              cancel:
                default: false
                description: Stops it for good, and keeps its logs. It has no effect once the Submission has ended.
                type: boolean
              rescore:
                default: 0
                description: Raise it to score again with the current specs.
                minimum: 0
                type: integer
              chosen:
                default: false
                description: 'With `entry: Chosen`, the participant''s newest chosen Submission stands. With `choose`, it
                  is a final.'
                type: boolean
              excluded:
                description: Takes it off the leaderboard, and keeps all else.
                properties:
                  reason:
                    description: Why, for the record.
                    maxLength: 1000
                    minLength: 1
                    type: string
                required:
                - reason
                type: object
            required:
            - phase
            - participant
            - source
            type: object
            x-kubernetes-validations:
            - message: phase cannot change; make a new Submission
              rule: 'has(self.phase) ? has(oldSelf.phase) && self.phase == oldSelf.phase : !has(oldSelf.phase)'
            - message: participant cannot change; make a new Submission
              rule: 'has(self.participant) ? has(oldSelf.participant) && self.participant == oldSelf.participant : !has(oldSelf.participant)'
            - message: source cannot change; make a new Submission
              rule: 'has(self.source) ? has(oldSelf.source) && self.source == oldSelf.source : !has(oldSelf.source)'
            - message: test cannot change; make a new Submission
              rule: 'has(self.test) ? has(oldSelf.test) && self.test == oldSelf.test : !has(oldSelf.test)'
            - message: submittedAt cannot change; make a new Submission
              rule: 'has(self.submittedAt) ? has(oldSelf.submittedAt) && self.submittedAt == oldSelf.submittedAt : !has(oldSelf.submittedAt)'
            - message: migratedFrom cannot change; make a new Submission
              rule: 'has(self.migratedFrom) ? has(oldSelf.migratedFrom) && self.migratedFrom == oldSelf.migratedFrom : !has(oldSelf.migratedFrom)'
            - message: baseline cannot change; make a new Submission
              rule: 'has(self.baseline) ? has(oldSelf.baseline) && self.baseline == oldSelf.baseline : !has(oldSelf.baseline)'
            - message: cancel cannot be taken back
              rule: self.cancel || !oldSelf.cancel
            - message: rescore can only be raised
              rule: self.rescore >= oldSelf.rescore
            - message: set test or baseline, not both
              rule: '!(self.test && self.baseline)'
          status:
            description: How its evaluation is going.
            properties:
              state:
                description: Succeeded, Failed, Rejected and Cancelled are final.
                enum:
                - Pending
                - Queued
                - Running
                - Succeeded
                - Failed
                - Rejected
                - Cancelled
                type: string
              reason:
                type: string
                description: Why, in one word.
              message:
                type: string
                description: What to do about it. Lines after the first quote the program.
              scores:
                additionalProperties:
                  type: number
                type: object
                description: The parent run's, or the only run's.
              scoresTruncated:
                type: boolean
                description: True if more scores are on the volume than fit here.
              media:
                additionalProperties:
                  type: string
                type: object
                description: The image, video and thumbnail of that run, as paths on the volume.
              number:
                type: integer
                description: Counts the participant's admitted Submissions to this Phase, from 1.
              progress:
                type: string
                description: Runs that have ended, out of all.
              runs:
                description: One for each child, and then the parent's.
                items:
                  description: Reports the progress and result of one run of a Phase's programs.
                  properties:
                    phase:
                      description: The Phase whose programs it runs.
                      type: string
                    state:
                      description: Queued for a slot, Pending while its pod starts, Running, and then Succeeded, Failed or
                        Cancelled.
                      enum:
                      - Pending
                      - Queued
                      - Running
                      - Succeeded
                      - Failed
                      - Rejected
                      - Cancelled
                      type: string
                    reason:
                      description: Why, in one word.
                      type: string
                    message:
                      description: What to do about it. Lines after the first quote the program.
                      type: string
                    step:
                      enum:
                      - Predict
                      - Score
                      type: string
                      description: 'With separate pods: which of the two `job`, `pod` and `results` are about.'
                    predictionPod:
                      description: 'With separate pods: the first, once it has ended.'
                      properties:
                        name:
                          description: The pod.
                          type: string
                        results:
                          description: The folder on the volume with its logs and the predictions.
                          type: string
                        attempt:
                          description: The attempt that it was.
                          type: integer
                        startTime:
                          format: date-time
                          type: string
                          description: When it got its slot.
                        computeSeconds:
                          description: How long its programs ran.
                          type: number
                        hasPredictions:
                          description: False if the submission turned out to be results, so that no program ran.
                          type: boolean
                        reason:
                          type: string
                          description: How its programs failed, if `onIngestionFailure` scores in spite of that.
                        message:
                          type: string
                          description: The message of that failure.
                      required:
                      - name
                      - results
                      - attempt
                      - computeSeconds
                      - hasPredictions
                      type: object
                    attempt:
                      description: 'Counts from 1. A run is tried again if the cluster lost it, for `topFolder: Auto`, or
                        for stale predictions.'
                      type: integer
                    restarts:
                      type: integer
                      description: How often this attempt got a new Job before it ran, as when a standby pod could not take
                        it.
                    lastLoss:
                      type: string
                      description: How the attempt before this one was lost.
                    firstFailure:
                      type: string
                      description: 'With `topFolder: Auto`: why the first try failed. This one treats the archive''s top folder
                        the other way.'
                    liftedFolder:
                      type: string
                      description: The archive's top folder, if its files became the root.
                    keptFolder:
                      type: string
                      description: 'The archive''s top folder, if `topFolder: Auto` left it in place.'
                    job:
                      type: string
                      description: This attempt's Job.
                    standby:
                      type: boolean
                      description: True if that Job was started early, as one of the Phase's `standby` pods.
                    pod:
                      type: string
                      description: Its pod, once that runs.
                    results:
                      type: string
                      description: The folder on the volume with its logs and outputs.
                    scores:
                      additionalProperties:
                        type: number
                      type: object
                      description: The finite numbers in its scores file.
                    scoresTruncated:
                      type: boolean
                      description: True if more scores are on the volume than fit here.
                    missingScores:
                      items:
                        type: string
                      type: array
                      description: 'With `scoresTruncated`: the leaderboard''s columns that the scores file itself lacks.'
                    media:
                      additionalProperties:
                        type: string
                      type: object
                      description: The image, video and thumbnail that scoring made, as paths on the volume.
                    predictions:
                      description: Its stored predictions, which a rescore reuses while the specs that made them stay the
                        same.
                      properties:
                        results:
                          description: The run folder that holds them.
                          type: string
                        key:
                          description: A digest of the specs that made them.
                          type: string
                        digests:
                          additionalProperties:
                            type: string
                          type: object
                          description: The digests of the sources that made them.
                      required:
                      - results
                      - key
                      type: object
                    networkIsolated:
                      type: boolean
                      description: Whether its network was closed when submitted code started. Unset if that was not checked.
                    images:
                      additionalProperties:
                        type: string
                      type: object
                      description: The exact image of each container.
                    digests:
                      additionalProperties:
                        type: string
                      type: object
                      description: 'What it read: a digest of each of its ingestion, scoring, input-data and reference-data
                        sources.'
                    revealedScore:
                      type: boolean
                      description: True if it failed after scoring had written a score, or live results.
                    invalidFile:
                      type: boolean
                      description: True if scoring wrote `invalid.txt`. The participant may read `message` in any Phase, and
                        it costs no quota.
                    unusedFiles:
                      items:
                        type: string
                      type: array
                      description: 'If it failed: what the submission holds and the Phase does not use, such as a Dockerfile.'
                    startTime:
                      format: date-time
                      type: string
                      description: When this attempt got its slot.
                    endTime:
                      format: date-time
                      type: string
                      description: When it ended.
                    computeSeconds:
                      type: number
                      description: How long its programs ran.
                    savedBytes:
                      type: integer
                      description: The size of the logs, outputs and predictions that it saved.
                  required:
                  - phase
                  - reason
                  type: object
                type: array
              download:
                description: The Job that fetches a `url` source.
                properties:
                  phase:
                    description: The Phase whose programs it runs.
                    type: string
                  state:
                    description: Queued for a slot, Pending while its pod starts, Running, and then Succeeded, Failed or Cancelled.
                    enum:
                    - Pending
                    - Queued
                    - Running
                    - Succeeded
                    - Failed
                    - Rejected
                    - Cancelled
                    type: string
                  reason:
                    description: Why, in one word.
                    type: string
                  message:
                    description: What to do about it. Lines after the first quote the program.
                    type: string
                  step:
                    enum:
                    - Predict
                    - Score
                    type: string
                    description: 'With separate pods: which of the two `job`, `pod` and `results` are about.'
                  predictionPod:
                    description: 'With separate pods: the first, once it has ended.'
                    properties:
                      name:
                        description: The pod.
                        type: string
                      results:
                        description: The folder on the volume with its logs and the predictions.
                        type: string
                      attempt:
                        description: The attempt that it was.
                        type: integer
                      startTime:
                        format: date-time
                        type: string
                        description: When it got its slot.
                      computeSeconds:
                        description: How long its programs ran.
                        type: number
                      hasPredictions:
                        description: False if the submission turned out to be results, so that no program ran.
                        type: boolean
                      reason:
                        type: string
                        description: How its programs failed, if `onIngestionFailure` scores in spite of that.
                      message:
                        type: string
                        description: The message of that failure.
                    required:
                    - name
                    - results
                    - attempt
                    - computeSeconds
                    - hasPredictions
                    type: object
                  attempt:
                    description: 'Counts from 1. A run is tried again if the cluster lost it, for `topFolder: Auto`, or for
                      stale predictions.'
                    type: integer
                  restarts:
                    type: integer
                    description: How often this attempt got a new Job before it ran, as when a standby pod could not take
                      it.
                  lastLoss:
                    type: string
                    description: How the attempt before this one was lost.
                  firstFailure:
                    type: string
                    description: 'With `topFolder: Auto`: why the first try failed. This one treats the archive''s top folder
                      the other way.'
                  liftedFolder:
                    type: string
                    description: The archive's top folder, if its files became the root.
                  keptFolder:
                    type: string
                    description: 'The archive''s top folder, if `topFolder: Auto` left it in place.'
                  job:
                    type: string
                    description: This attempt's Job.
                  standby:
                    type: boolean
                    description: True if that Job was started early, as one of the Phase's `standby` pods.
                  pod:
                    type: string
                    description: Its pod, once that runs.
                  results:
                    type: string
                    description: The folder on the volume with its logs and outputs.
                  scores:
                    additionalProperties:
                      type: number
                    type: object
                    description: The finite numbers in its scores file.
                  scoresTruncated:
                    type: boolean
                    description: True if more scores are on the volume than fit here.
                  missingScores:
                    items:
                      type: string
                    type: array
                    description: 'With `scoresTruncated`: the leaderboard''s columns that the scores file itself lacks.'
                  media:
                    additionalProperties:
                      type: string
                    type: object
                    description: The image, video and thumbnail that scoring made, as paths on the volume.
                  predictions:
                    description: Its stored predictions, which a rescore reuses while the specs that made them stay the same.
                    properties:
                      results:
                        description: The run folder that holds them.
                        type: string
                      key:
                        description: A digest of the specs that made them.
                        type: string
                      digests:
                        additionalProperties:
                          type: string
                        type: object
                        description: The digests of the sources that made them.
                    required:
                    - results
                    - key
                    type: object
                  networkIsolated:
                    type: boolean
                    description: Whether its network was closed when submitted code started. Unset if that was not checked.
                  images:
                    additionalProperties:
                      type: string
                    type: object
                    description: The exact image of each container.
                  digests:
                    additionalProperties:
                      type: string
                    type: object
                    description: 'What it read: a digest of each of its ingestion, scoring, input-data and reference-data
                      sources.'
                  revealedScore:
                    type: boolean
                    description: True if it failed after scoring had written a score, or live results.
                  invalidFile:
                    type: boolean
                    description: True if scoring wrote `invalid.txt`. The participant may read `message` in any Phase, and
                      it costs no quota.
                  unusedFiles:
                    items:
                      type: string
                    type: array
                    description: 'If it failed: what the submission holds and the Phase does not use, such as a Dockerfile.'
                  startTime:
                    format: date-time
                    type: string
                    description: When this attempt got its slot.
                  endTime:
                    format: date-time
                    type: string
                    description: When it ended.
                  computeSeconds:
                    type: number
                    description: How long its programs ran.
                  savedBytes:
                    type: integer
                    description: The size of the logs, outputs and predictions that it saved.
                required:
                - phase
                - reason
                type: object
              unpack:
                description: The Job that unpacks an `upload`, if that was too large to unpack as it arrived.
                properties:
                  phase:
                    description: The Phase whose programs it runs.
                    type: string
                  state:
                    description: Queued for a slot, Pending while its pod starts, Running, and then Succeeded, Failed or Cancelled.
                    enum:
                    - Pending
                    - Queued
                    - Running
                    - Succeeded
                    - Failed
                    - Rejected
                    - Cancelled
                    type: string
                  reason:
                    description: Why, in one word.
                    type: string
                  message:
                    description: What to do about it. Lines after the first quote the program.
                    type: string
                  step:
                    enum:
                    - Predict
                    - Score
                    type: string
                    description: 'With separate pods: which of the two `job`, `pod` and `results` are about.'
                  predictionPod:
                    description: 'With separate pods: the first, once it has ended.'
                    properties:
                      name:
                        description: The pod.
                        type: string
                      results:
                        description: The folder on the volume with its logs and the predictions.
                        type: string
                      attempt:
                        description: The attempt that it was.
                        type: integer
                      startTime:
                        format: date-time
                        type: string
                        description: When it got its slot.
                      computeSeconds:
                        description: How long its programs ran.
                        type: number
                      hasPredictions:
                        description: False if the submission turned out to be results, so that no program ran.
                        type: boolean
                      reason:
                        type: string
                        description: How its programs failed, if `onIngestionFailure` scores in spite of that.
                      message:
                        type: string
                        description: The message of that failure.
                    required:
                    - name
                    - results
                    - attempt
                    - computeSeconds
                    - hasPredictions
                    type: object
                  attempt:
                    description: 'Counts from 1. A run is tried again if the cluster lost it, for `topFolder: Auto`, or for
                      stale predictions.'
                    type: integer
                  restarts:
                    type: integer
                    description: How often this attempt got a new Job before it ran, as when a standby pod could not take
                      it.
                  lastLoss:
                    type: string
                    description: How the attempt before this one was lost.
                  firstFailure:
                    type: string
                    description: 'With `topFolder: Auto`: why the first try failed. This one treats the archive''s top folder
                      the other way.'
                  liftedFolder:
                    type: string
                    description: The archive's top folder, if its files became the root.
                  keptFolder:
                    type: string
                    description: 'The archive''s top folder, if `topFolder: Auto` left it in place.'
                  job:
                    type: string
                    description: This attempt's Job.
                  standby:
                    type: boolean
                    description: True if that Job was started early, as one of the Phase's `standby` pods.
                  pod:
                    type: string
                    description: Its pod, once that runs.
                  results:
                    type: string
                    description: The folder on the volume with its logs and outputs.
                  scores:
                    additionalProperties:
                      type: number
                    type: object
                    description: The finite numbers in its scores file.
                  scoresTruncated:
                    type: boolean
                    description: True if more scores are on the volume than fit here.
                  missingScores:
                    items:
                      type: string
                    type: array
                    description: 'With `scoresTruncated`: the leaderboard''s columns that the scores file itself lacks.'
                  media:
                    additionalProperties:
                      type: string
                    type: object
                    description: The image, video and thumbnail that scoring made, as paths on the volume.
                  predictions:
                    description: Its stored predictions, which a rescore reuses while the specs that made them stay the same.
                    properties:
                      results:
                        description: The run folder that holds them.
                        type: string
                      key:
                        description: A digest of the specs that made them.
                        type: string
                      digests:
                        additionalProperties:
                          type: string
                        type: object
                        description: The digests of the sources that made them.
                    required:
                    - results
                    - key
                    type: object
                  networkIsolated:
                    type: boolean
                    description: Whether its network was closed when submitted code started. Unset if that was not checked.
                  images:
                    additionalProperties:
                      type: string
                    type: object
                    description: The exact image of each container.
                  digests:
                    additionalProperties:
                      type: string
                    type: object
                    description: 'What it read: a digest of each of its ingestion, scoring, input-data and reference-data
                      sources.'
                  revealedScore:
                    type: boolean
                    description: True if it failed after scoring had written a score, or live results.
                  invalidFile:
                    type: boolean
                    description: True if scoring wrote `invalid.txt`. The participant may read `message` in any Phase, and
                      it costs no quota.
                  unusedFiles:
                    items:
                      type: string
                    type: array
                    description: 'If it failed: what the submission holds and the Phase does not use, such as a Dockerfile.'
                  startTime:
                    format: date-time
                    type: string
                    description: When this attempt got its slot.
                  endTime:
                    format: date-time
                    type: string
                    description: When it ended.
                  computeSeconds:
                    type: number
                    description: How long its programs ran.
                  savedBytes:
                    type: integer
                    description: The size of the logs, outputs and predictions that it saved.
                required:
                - phase
                - reason
                type: object
              source:
                description: What was uploaded or fetched.
                properties:
                  sha256:
                    description: The digest of the submitted file.
                    type: string
                  filename:
                    type: string
                    description: Its name.
                required:
                - sha256
                type: object
              resolve:
                description: The Job that looks up an `image` source in its registry. It needs no slot.
                properties:
                  phase:
                    description: The Phase whose programs it runs.
                    type: string
                  state:
                    description: Queued for a slot, Pending while its pod starts, Running, and then Succeeded, Failed or Cancelled.
                    enum:
                    - Pending
                    - Queued
                    - Running
                    - Succeeded
                    - Failed
                    - Rejected
                    - Cancelled
                    type: string
                  reason:
                    description: Why, in one word.
                    type: string
                  message:
                    description: What to do about it. Lines after the first quote the program.
                    type: string
                  step:
                    enum:
                    - Predict
                    - Score
                    type: string
                    description: 'With separate pods: which of the two `job`, `pod` and `results` are about.'
                  predictionPod:
                    description: 'With separate pods: the first, once it has ended.'
                    properties:
                      name:
                        description: The pod.
                        type: string
                      results:
                        description: The folder on the volume with its logs and the predictions.
                        type: string
                      attempt:
                        description: The attempt that it was.
                        type: integer
                      startTime:
                        format: date-time
                        type: string
                        description: When it got its slot.
                      computeSeconds:
                        description: How long its programs ran.
                        type: number
                      hasPredictions:
                        description: False if the submission turned out to be results, so that no program ran.
                        type: boolean
                      reason:
                        type: string
                        description: How its programs failed, if `onIngestionFailure` scores in spite of that.
                      message:
                        type: string
                        description: The message of that failure.
                    required:
                    - name
                    - results
                    - attempt
                    - computeSeconds
                    - hasPredictions
                    type: object
                  attempt:
                    description: 'Counts from 1. A run is tried again if the cluster lost it, for `topFolder: Auto`, or for
                      stale predictions.'
                    type: integer
                  restarts:
                    type: integer
                    description: How often this attempt got a new Job before it ran, as when a standby pod could not take
                      it.
                  lastLoss:
                    type: string
                    description: How the attempt before this one was lost.
                  firstFailure:
                    type: string
                    description: 'With `topFolder: Auto`: why the first try failed. This one treats the archive''s top folder
                      the other way.'
                  liftedFolder:
                    type: string
                    description: The archive's top folder, if its files became the root.
                  keptFolder:
                    type: string
                    description: 'The archive''s top folder, if `topFolder: Auto` left it in place.'
                  job:
                    type: string
                    description: This attempt's Job.
                  standby:
                    type: boolean
                    description: True if that Job was started early, as one of the Phase's `standby` pods.
                  pod:
                    type: string
                    description: Its pod, once that runs.
                  results:
                    type: string
                    description: The folder on the volume with its logs and outputs.
                  scores:
                    additionalProperties:
                      type: number
                    type: object
                    description: The finite numbers in its scores file.
                  scoresTruncated:
                    type: boolean
                    description: True if more scores are on the volume than fit here.
                  missingScores:
                    items:
                      type: string
                    type: array
                    description: 'With `scoresTruncated`: the leaderboard''s columns that the scores file itself lacks.'
                  media:
                    additionalProperties:
                      type: string
                    type: object
                    description: The image, video and thumbnail that scoring made, as paths on the volume.
                  predictions:
                    description: Its stored predictions, which a rescore reuses while the specs that made them stay the same.
                    properties:
                      results:
                        description: The run folder that holds them.
                        type: string
                      key:
                        description: A digest of the specs that made them.
                        type: string
                      digests:
                        additionalProperties:
                          type: string
                        type: object
                        description: The digests of the sources that made them.
                    required:
                    - results
                    - key
                    type: object
                  networkIsolated:
                    type: boolean
                    description: Whether its network was closed when submitted code started. Unset if that was not checked.
                  images:
                    additionalProperties:
                      type: string
                    type: object
                    description: The exact image of each container.
                  digests:
                    additionalProperties:
                      type: string
                    type: object
                    description: 'What it read: a digest of each of its ingestion, scoring, input-data and reference-data
                      sources.'
                  revealedScore:
                    type: boolean
                    description: True if it failed after scoring had written a score, or live results.
                  invalidFile:
                    type: boolean
                    description: True if scoring wrote `invalid.txt`. The participant may read `message` in any Phase, and
                      it costs no quota.
                  unusedFiles:
                    items:
                      type: string
                    type: array
                    description: 'If it failed: what the submission holds and the Phase does not use, such as a Dockerfile.'
                  startTime:
                    format: date-time
                    type: string
                    description: When this attempt got its slot.
                  endTime:
                    format: date-time
                    type: string
                    description: When it ended.
                  computeSeconds:
                    type: number
                    description: How long its programs ran.
                  savedBytes:
                    type: integer
                    description: The size of the logs, outputs and predictions that it saved.
                required:
                - phase
                - reason
                type: object
              image:
                description: What that Job found.
                properties:
                  repository:
                    description: Its name, with no tag.
                    type: string
                  digest:
                    description: The digest of its manifest for the cluster's platform. Every run, retry, rescore and migration
                      uses it.
                    type: string
                  indexDigest:
                    type: string
                    description: The digest of the multi-platform index that listed that manifest, if there was one.
                  architecture:
                    description: Such as amd64. It runs only on nodes that have it.
                    type: string
                  size:
                    description: Of its layers, in bytes, as the registry stores them.
                    type: integer
                  command:
                    description: Its ENTRYPOINT, and then its CMD.
                    items:
                      type: string
                    type: array
                  user:
                    type: string
                    description: Its USER, which the pod overrides.
                  env:
                    items:
                      type: string
                    type: array
                    description: Those of its variables that a shell would not pass on as they are.
                required:
                - repository
                - digest
                - architecture
                - size
                - command
                type: object
              install:
                description: The Job that installs the submission's requirements.txt.
                properties:
                  phase:
                    description: The Phase whose programs it runs.
                    type: string
                  state:
                    description: Queued for a slot, Pending while its pod starts, Running, and then Succeeded, Failed or Cancelled.
                    enum:
                    - Pending
                    - Queued
                    - Running
                    - Succeeded
                    - Failed
                    - Rejected
                    - Cancelled
                    type: string
                  reason:
                    description: Why, in one word.
                    type: string
                  message:
                    description: What to do about it. Lines after the first quote the program.
                    type: string
                  step:
                    enum:
                    - Predict
                    - Score
                    type: string
                    description: 'With separate pods: which of the two `job`, `pod` and `results` are about.'
                  predictionPod:
                    description: 'With separate pods: the first, once it has ended.'
                    properties:
                      name:
                        description: The pod.
                        type: string
                      results:
                        description: The folder on the volume with its logs and the predictions.
                        type: string
                      attempt:
                        description: The attempt that it was.
                        type: integer
                      startTime:
                        format: date-time
                        type: string
                        description: When it got its slot.
                      computeSeconds:
                        description: How long its programs ran.
                        type: number
                      hasPredictions:
                        description: False if the submission turned out to be results, so that no program ran.
                        type: boolean
                      reason:
                        type: string
                        description: How its programs failed, if `onIngestionFailure` scores in spite of that.
                      message:
                        type: string
                        description: The message of that failure.
                    required:
                    - name
                    - results
                    - attempt
                    - computeSeconds
                    - hasPredictions
                    type: object
                  attempt:
                    description: 'Counts from 1. A run is tried again if the cluster lost it, for `topFolder: Auto`, or for
                      stale predictions.'
                    type: integer
                  restarts:
                    type: integer
                    description: How often this attempt got a new Job before it ran, as when a standby pod could not take
                      it.
                  lastLoss:
                    type: string
                    description: How the attempt before this one was lost.
                  firstFailure:
                    type: string
                    description: 'With `topFolder: Auto`: why the first try failed. This one treats the archive''s top folder
                      the other way.'
                  liftedFolder:
                    type: string
                    description: The archive's top folder, if its files became the root.
                  keptFolder:
                    type: string
                    description: 'The archive''s top folder, if `topFolder: Auto` left it in place.'
                  job:
                    type: string
                    description: This attempt's Job.
                  standby:
                    type: boolean
                    description: True if that Job was started early, as one of the Phase's `standby` pods.
                  pod:
                    type: string
                    description: Its pod, once that runs.
                  results:
                    type: string
                    description: The folder on the volume with its logs and outputs.
                  scores:
                    additionalProperties:
                      type: number
                    type: object
                    description: The finite numbers in its scores file.
                  scoresTruncated:
                    type: boolean
                    description: True if more scores are on the volume than fit here.
                  missingScores:
                    items:
                      type: string
                    type: array
                    description: 'With `scoresTruncated`: the leaderboard''s columns that the scores file itself lacks.'
                  media:
                    additionalProperties:
                      type: string
                    type: object
                    description: The image, video and thumbnail that scoring made, as paths on the volume.
                  predictions:
                    description: Its stored predictions, which a rescore reuses while the specs that made them stay the same.
                    properties:
                      results:
                        description: The run folder that holds them.
                        type: string
                      key:
                        description: A digest of the specs that made them.
                        type: string
                      digests:
                        additionalProperties:
                          type: string
                        type: object
                        description: The digests of the sources that made them.
                    required:
                    - results
                    - key
                    type: object
                  networkIsolated:
                    type: boolean
                    description: Whether its network was closed when submitted code started. Unset if that was not checked.
                  images:
                    additionalProperties:
                      type: string
                    type: object
                    description: The exact image of each container.
                  digests:
                    additionalProperties:
                      type: string
                    type: object
                    description: 'What it read: a digest of each of its ingestion, scoring, input-data and reference-data
                      sources.'
                  revealedScore:
                    type: boolean
                    description: True if it failed after scoring had written a score, or live results.
                  invalidFile:
                    type: boolean
                    description: True if scoring wrote `invalid.txt`. The participant may read `message` in any Phase, and
                      it costs no quota.
                  unusedFiles:
                    items:
                      type: string
                    type: array
                    description: 'If it failed: what the submission holds and the Phase does not use, such as a Dockerfile.'
                  startTime:
                    format: date-time
                    type: string
                    description: When this attempt got its slot.
                  endTime:
                    format: date-time
                    type: string
                    description: When it ended.
                  computeSeconds:
                    type: number
                    description: How long its programs ran.
                  savedBytes:
                    type: integer
                    description: The size of the logs, outputs and predictions that it saved.
                required:
                - phase
                - reason
                type: object
              packages:
                type: string
                description: The folder on the volume with what that Job installed. Unset if the submission has no requirements.
              competition:
                type: string
                description: The Competition of its Phase.
              revision:
                type: string
                description: The ControllerRevision with the specs that it runs with, pinned on admission.
              scoredRevision:
                type: string
                description: The revision that produced `scores`. `runs[].digests` tell what its sources held at the time.
              rescore:
                type: integer
                description: The value of `spec.rescore` that the operator last acted on.
              previous:
                description: 'During a rescore: the earlier result, which counts until the rescore ends.'
                properties:
                  state:
                    description: The final state that it had.
                    enum:
                    - Pending
                    - Queued
                    - Running
                    - Succeeded
                    - Failed
                    - Rejected
                    - Cancelled
                    type: string
                  reason:
                    description: Its reason.
                    type: string
                  message:
                    description: Its message.
                    type: string
                  revision:
                    type: string
                    description: Its revision.
                  progress:
                    type: string
                    description: Its progress.
                  runs:
                    description: Its runs.
                    items:
                      description: Reports the progress and result of one run of a Phase's programs.
                      properties:
                        phase:
                          description: The Phase whose programs it runs.
                          type: string
                        state:
                          description: Queued for a slot, Pending while its pod starts, Running, and then Succeeded, Failed
                            or Cancelled.
                          enum:
                          - Pending
                          - Queued
                          - Running
                          - Succeeded
                          - Failed
                          - Rejected
                          - Cancelled
                          type: string
                        reason:
                          description: Why, in one word.
                          type: string
                        message:
                          description: What to do about it. Lines after the first quote the program.
                          type: string
                        step:
                          enum:
                          - Predict
                          - Score
                          type: string
                          description: 'With separate pods: which of the two `job`, `pod` and `results` are about.'
                        predictionPod:
                          description: 'With separate pods: the first, once it has ended.'
                          properties:
                            name:
                              description: The pod.
                              type: string
                            results:
                              description: The folder on the volume with its logs and the predictions.
                              type: string
                            attempt:
                              description: The attempt that it was.
                              type: integer
                            startTime:
                              format: date-time
                              type: string
                              description: When it got its slot.
                            computeSeconds:
                              description: How long its programs ran.
                              type: number
                            hasPredictions:
                              description: False if the submission turned out to be results, so that no program ran.
                              type: boolean
                            reason:
                              type: string
                              description: How its programs failed, if `onIngestionFailure` scores in spite of that.
                            message:
                              type: string
                              description: The message of that failure.
                          required:
                          - name
                          - results
                          - attempt
                          - computeSeconds
                          - hasPredictions
                          type: object
                        attempt:
                          description: 'Counts from 1. A run is tried again if the cluster lost it, for `topFolder: Auto`,
                            or for stale predictions.'
                          type: integer
                        restarts:
                          type: integer
                          description: How often this attempt got a new Job before it ran, as when a standby pod could not
                            take it.
                        lastLoss:
                          type: string
                          description: How the attempt before this one was lost.
                        firstFailure:
                          type: string
                          description: 'With `topFolder: Auto`: why the first try failed. This one treats the archive''s top
                            folder the other way.'
                        liftedFolder:
                          type: string
                          description: The archive's top folder, if its files became the root.
                        keptFolder:
                          type: string
                          description: 'The archive''s top folder, if `topFolder: Auto` left it in place.'
                        job:
                          type: string
                          description: This attempt's Job.
                        standby:
                          type: boolean
                          description: True if that Job was started early, as one of the Phase's `standby` pods.
                        pod:
                          type: string
                          description: Its pod, once that runs.
                        results:
                          type: string
                          description: The folder on the volume with its logs and outputs.
                        scores:
                          additionalProperties:
                            type: number
                          type: object
                          description: The finite numbers in its scores file.
                        scoresTruncated:
                          type: boolean
                          description: True if more scores are on the volume than fit here.
                        missingScores:
                          items:
                            type: string
                          type: array
                          description: 'With `scoresTruncated`: the leaderboard''s columns that the scores file itself lacks.'
                        media:
                          additionalProperties:
                            type: string
                          type: object
                          description: The image, video and thumbnail that scoring made, as paths on the volume.
                        predictions:
                          description: Its stored predictions, which a rescore reuses while the specs that made them stay
                            the same.
                          properties:
                            results:
                              description: The run folder that holds them.
                              type: string
                            key:
                              description: A digest of the specs that made them.
                              type: string
                            digests:
                              additionalProperties:
                                type: string
                              type: object
                              description: The digests of the sources that made them.
                          required:
                          - results
                          - key
                          type: object
                        networkIsolated:
                          type: boolean
                          description: Whether its network was closed when submitted code started. Unset if that was not checked.
                        images:
                          additionalProperties:
                            type: string
                          type: object
                          description: The exact image of each container.
                        digests:
                          additionalProperties:
                            type: string
                          type: object
                          description: 'What it read: a digest of each of its ingestion, scoring, input-data and reference-data
                            sources.'
                        revealedScore:
                          type: boolean
                          description: True if it failed after scoring had written a score, or live results.
                        invalidFile:
                          type: boolean
                          description: True if scoring wrote `invalid.txt`. The participant may read `message` in any Phase,
                            and it costs no quota.
                        unusedFiles:
                          items:
                            type: string
                          type: array
                          description: 'If it failed: what the submission holds and the Phase does not use, such as a Dockerfile.'
                        startTime:
                          format: date-time
                          type: string
                          description: When this attempt got its slot.
                        endTime:
                          format: date-time
                          type: string
                          description: When it ended.
                        computeSeconds:
                          type: number
                          description: How long its programs ran.
                        savedBytes:
                          type: integer
                          description: The size of the logs, outputs and predictions that it saved.
                      required:
                      - phase
                      - reason
                      type: object
                    type: array
                required:
                - state
                - reason
                - message
                type: object
              firstFailure:
                description: 'If it had failed before it was first rescored: how. The quota goes by this, whatever a rescore
                  gives.'
                properties:
                  ownFault:
                    description: Whether the participant caused it.
                    type: boolean
                  revealedScore:
                    description: Whether one of its runs had scored.
                    type: boolean
                required:
                - ownFault
                - revealedScore
                type: object
              computeSeconds:
                type: number
                description: How long its programs ran, not counting rescores.
              nextSubmissionTime:
                format: date-time
                type: string
                description: 'If Rejected: when the participant may next submit, if ever.'
              resultsFolder:
                type: string
                description: Its folder on the Competition's volume.
              turn:
                type: integer
                description: Orders the slots that have been given out, so that the queue's round-robin survives a restart.
              submittedAt:
                format: date-time
                type: string
                description: When it was submitted. Unlike the object's creation time, this outlasts a restore.
              startTime:
                format: date-time
                type: string
                description: When it first got a slot.
              endTime:
                format: date-time
                type: string
                description: When it reached its final state.
              conditions:
                description: '`Finished` holds in a final state; `Succeeded` is Unknown until then. Also `Rescored`, `NetworkIsolated`.'
                items:
                  description: Reports one aspect of an object's state.
                  properties:
                    type:
                      description: What the condition is about.
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    reason:
                      description: Why, in one word.
                      type: string
                    message:
                      description: Why, in a sentence.
                      type: string
                    lastTransitionTime:
                      description: When `status` last changed.
                      format: date-time
                      type: string
                    observedGeneration:
                      type: integer
                      description: The generation of the spec that this is about.
                  required:
                  - type
                  - status
                  - reason
                  - lastTransitionTime
                  type: object
                type: array
            type: object
    selectableFields:
    - jsonPath: .spec.phase
    - jsonPath: .spec.participant
    - jsonPath: .status.state
