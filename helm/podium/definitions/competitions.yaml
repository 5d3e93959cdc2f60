# Generated from the models in operator/podium/api by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: competitions.podium.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: podium.dev
  scope: Namespaced
  names:
    kind: Competition
    plural: competitions
    singular: competition
    shortNames:
    - comp
    categories:
    - podium
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Title
      jsonPath: .spec.title
      type: string
      priority: 0
    - name: Ready
      jsonPath: .status.conditions[?(@.type=="Ready")].status
      type: string
      priority: 0
    - name: Reason
      jsonPath: .status.conditions[?(@.type=="Ready")].reason
      type: string
      priority: 0
    - name: Message
      jsonPath: .status.conditions[?(@.type=="Ready")].message
      type: string
      priority: 1
    - name: Age
      jsonPath: .metadata.creationTimestamp
      type: date
      priority: 0
    schema:
      openAPIV3Schema:
        type: object
        description: 'A competition: one volume, one queue, and defaults for its Phases.'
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
            properties:
              title:
                maxLength: 200
                type: string
                description: What people call it.
              image:
                maxLength: 512
                minLength: 1
                pattern: ^\S+$
                type: string
                description: 'The default image for its programs. Default: the chart''s runtime image.'
              storage:
                properties:
                  size:
                    default: 10Gi
                    description: It holds datasets, uploads, logs and outputs. Raise it later if the storage class can expand.
                    minimum: 0
                    pattern: ^([0-9]+(?:\.[0-9]+)?)(m|k|M|G|T|P|Ki|Mi|Gi|Ti|Pi)?$
                    x-kubernetes-int-or-string: true
                  storageClassName:
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                    description: 'Default: the cluster''s default class. Read only when the claim is made.'
                  accessMode:
                    default: ReadWriteOnce
                    description: With ReadWriteOnce all the Competition's pods keep to one node. Read only when the claim
                      is made.
                    enum:
                    - ReadWriteOnce
                    - ReadWriteMany
                    type: string
                  existingClaim:
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                    description: A claim to use in place of a new one. Podium never changes or deletes it.
                  reclaim:
                    default: Retain
                    description: What happens to the claim when the Competition is deleted.
                    enum:
                    - Retain
                    - Delete
                    type: string
                type: object
                description: Its volume.
              maxConcurrentRuns:
                default: 8
                description: How many of its Jobs may run at once. 0 holds the queue.
                minimum: 0
                type: integer
              pod:
                properties:
                  labels:
                    additionalProperties:
                      type: string
                    description: For the Job and its pod, such as `kueue.x-k8s.io/queue-name`.
                    type: object
                  annotations:
                    additionalProperties:
                      type: string
                    description: For the pod.
                    type: object
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: As in a Pod.
                    type: object
                  affinity:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    description: As in a Pod.
                  tolerations:
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                    description: As in a Pod.
                  runtimeClassName:
                    type: string
                    description: As in a Pod.
                  priorityClassName:
                    type: string
                    description: As in a Pod.
                  imagePullSecrets:
                    items:
                      properties:
                        name:
                          description: Its name, in the same namespace.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                    description: As in a Pod.
                  scratchSize:
                    minimum: 0
                    pattern: ^([0-9]+(?:\.[0-9]+)?)(m|k|M|G|T|P|Ki|Mi|Gi|Ti|Pi)?$
                    x-kubernetes-int-or-string: true
                    description: 'How much a run may write. Default: 10Gi.'
                  shmSize:
                    minimum: 0
                    pattern: ^([0-9]+(?:\.[0-9]+)?)(m|k|M|G|T|P|Ki|Mi|Gi|Ti|Pi)?$
                    x-kubernetes-int-or-string: true
                    description: 'The size of /dev/shm, which counts as memory. Default: 1Gi.'
                  startTimeoutSeconds:
                    maximum: 2592000
                    minimum: 1
                    type: integer
                    description: 'How long a pod may take to be scheduled, pull its images and start. Default: 1800.'
                type: object
                description: Defaults for every pod of this Competition.
              leaderboard:
                properties:
                  entry:
                    default: Best
                    description: Which of a participant's successful Submissions stand on the board. Last goes by the time
                      submitted.
                    enum:
                    - Best
                    - Last
                    - All
                    - Chosen
                    type: string
                  sortBy:
                    maxLength: 200
                    minLength: 1
                    type: string
                    description: 'The column that orders the board. Default: the first.'
                  thenBy:
                    description: Columns that break ties, in order.
                    items:
                      maxLength: 200
                      minLength: 1
                      type: string
                    maxItems: 200
                    type: array
                  columns:
                    description: In the order they are shown.
                    items:
                      properties:
                        name:
                          description: Its key in the board's rows.
                          maxLength: 200
                          minLength: 1
                          type: string
                        score:
                          maxLength: 200
                          minLength: 1
                          type: string
                          description: 'The key in the scores file. Default: `name`.'
                        phase:
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                          description: 'The child Phase whose score it is. Default: the Submission''s own.'
                        computed:
                          properties:
                            function:
                              description: The first four work on the columns' values, the others on the entry's ranks in
                                them.
                              enum:
                              - Mean
                              - Sum
                              - Min
                              - Max
                              - MeanRank
                              - SumOfRanks
                              - MeanReciprocalRank
                              type: string
                            of:
                              description: The names of other columns.
                              items:
                                maxLength: 200
                                minLength: 1
                                type: string
                              maxItems: 200
                              minItems: 1
                              type: array
                            weights:
                              items:
                                minimum: 0
                                type: number
                              maxItems: 200
                              type: array
                              description: 'One for each column. Default: all 1.'
                            ties:
                              default: Min
                              description: 'The ranks of equal values: Min gives 1, 1, 3; Average 1.5, 1.5, 3; Dense, as on
                                CodaLab, 1, 1, 2.'
                              enum:
                              - Min
                              - Average
                              - Dense
                              type: string
                          required:
                          - function
                          - of
                          type: object
                          x-kubernetes-validations:
                          - message: give one weight for each column in `of`
                            rule: '!has(self.weights) || size(self.weights) == size(self.of)'
                          - message: Min and Max take no weights
                            rule: '!has(self.weights) || !(self.function in [''Min'', ''Max''])'
                          description: Calculates it from other columns.
                        order:
                          enum:
                          - Ascending
                          - Descending
                          type: string
                          description: 'Ascending means that lower is better. Default: Descending, but Ascending for MeanRank
                            and SumOfRanks.'
                        label:
                          maxLength: 200
                          type: string
                          description: 'Its heading. Default: `name`.'
                        group:
                          maxLength: 200
                          type: string
                          description: A heading that it shares with its neighbours.
                        precision:
                          default: 4
                          description: Decimals shown. Ranking always uses the full value.
                          maximum: 15
                          minimum: 0
                          type: integer
                        hidden:
                          default: false
                          description: Participants never see it. It can still order the board.
                          type: boolean
                      required:
                      - name
                      type: object
                      x-kubernetes-validations:
                      - message: a computed column has no score or phase
                        rule: '!has(self.computed) || !(has(self.score) || has(self.phase))'
                    maxItems: 200
                    minItems: 1
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                required:
                - columns
                type: object
                x-kubernetes-validations:
                - message: sortBy must name a column
                  rule: '!has(self.sortBy) || self.columns.exists(c, c.name == self.sortBy)'
                description: The default for its Phases that take Submissions.
              allowedHosts:
                description: Hosts that a Submission's `url` may name although their addresses are private.
                items:
                  type: string
                maxItems: 100
                type: array
            type: object
            description: What the organiser wants.
            default: {}
          status:
            properties:
              observedGeneration:
                type: integer
                description: The generation of the spec that this status is about.
              conditions:
                description: '`Ready` holds once the volume exists, and files can be uploaded. `NetworkIsolated` is the last
                  check''s result.'
                items:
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
              volume:
                properties:
                  claimName:
                    description: The PersistentVolumeClaim.
                    type: string
                  uid:
                    description: The claim's UID. When it changes, sources are staged again.
                    type: string
                  shared:
                    description: Whether pods on different nodes can mount it.
                    type: boolean
                required:
                - claimName
                - uid
                type: object
                description: Where its files are.
              sources:
                description: The `url` and `upload` sources of its Phases.
                items:
                  properties:
                    key:
                      description: Its folder under `data/` on the volume.
                      type: string
                    origin:
                      description: Where it comes from.
                      type: string
                    reason:
                      description: Ready, Staging, or why it failed.
                      type: string
                    message:
                      description: The reason in a sentence.
                      type: string
                    attempt:
                      description: Counts from 1.
                      type: integer
                    startTime:
                      format: date-time
                      type: string
                      description: When this attempt began.
                    retryTime:
                      format: date-time
                      type: string
                      description: 'After a failure: when the next attempt begins.'
                    sha256:
                      type: string
                      description: The digest of what was fetched.
                    size:
                      type: integer
                      description: Its size in bytes, before unpacking.
                  required:
                  - key
                  - origin
                  - reason
                  type: object
                type: array
            type: object
            description: What Podium has done about it.
