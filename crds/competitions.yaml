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
            description: The organiser's settings.
            properties:
              title:
                maxLength: 200
                type: string
                description: Its name for display.
              description:
                maxLength: 20000
                type: string
                description: For the site's front page, in Markdown.
              site:
                description: Runs a web site for participants. `{}` is enough.
                properties:
                  ingress:
                    description: Without one, reach the Service `<competition>-site` in your own way.
                    properties:
                      host:
                        description: The site is served at this host's root.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                      className:
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                        description: The IngressClass.
                      tlsSecretName:
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                        description: A Secret with the host's certificate.
                      annotations:
                        additionalProperties:
                          type: string
                        description: For the ingress controller, such as its limit on a request's size.
                        type: object
                    required:
                    - host
                    type: object
                  anonymous:
                    default: false
                    description: Leaderboards hide other participants' names.
                    type: boolean
                  trustedHops:
                    maximum: 10
                    minimum: 0
                    type: integer
                    description: 'How many entries your proxies append to X-Forwarded-For. Rate limits take the first of those
                      for the client''s address. Google''s load balancer appends 2. Default: 1 with `ingress`, and otherwise
                      0.'
                  rateLimits:
                    description: Each replica counts for itself. A change applies at once.
                    properties:
                      registrationsPerHour:
                        default: 1000
                        description: For each address. A class or a company often shares one.
                        maximum: 1000000
                        minimum: 1
                        type: integer
                      wrongTokensPerMinute:
                        default: 20
                        description: For each address. A right token always works.
                        maximum: 1000000
                        minimum: 1
                        type: integer
                      uploadsPerMinute:
                        default: 30
                        description: Uploads and images, for each participant.
                        maximum: 1000000
                        minimum: 1
                        type: integer
                      changesPerMinute:
                        default: 60
                        description: Cancels, choices, and changes to tokens and teams, for each participant.
                        maximum: 1000000
                        minimum: 1
                        type: integer
                    type: object
                  oidc:
                    description: People then sign in, and register, through this provider. Tokens keep working.
                    properties:
                      issuer:
                        description: As the provider's /.well-known/openid-configuration gives it.
                        maxLength: 500
                        pattern: ^https://[^\s?#]+$
                        type: string
                      clientSecretRef:
                        description: A Secret with `clientId` and `clientSecret`, and with `ca.crt` if a private CA signed
                          the provider's name.
                        properties:
                          name:
                            description: Its name, in the same namespace.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                        required:
                        - name
                        type: object
                      title:
                        maxLength: 200
                        minLength: 1
                        type: string
                        description: 'What the button calls it. Default: the issuer''s host.'
                      allowedDomains:
                        description: 'Only those with a verified address at one of these may sign in. List each subdomain
                          too. Default: anyone.'
                        items:
                          maxLength: 254
                          pattern: ^@?[A-Za-z0-9]([-A-Za-z0-9.]*[A-Za-z0-9])?$
                          type: string
                        maxItems: 100
                        type: array
                      trustAddresses:
                        default: false
                        description: Takes an address for verified when the provider does not say. Only for one whose users
                          cannot set their own.
                        type: boolean
                    required:
                    - issuer
                    - clientSecretRef
                    type: object
                  sessionHours:
                    maximum: 8760
                    minimum: 1
                    type: integer
                    description: 'How long a browser stays signed in, from its sign-in. Default: 2160, which is 90 days.'
                  console:
                    type: boolean
                    description: Gives admins /admin, where they manage participants and Submissions, and see contacts, code
                      and hidden scores.
                type: object
              logo:
                description: One image file.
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
                    pattern: ^([hH][tT][tT][pP][sS]?|s3|gs|az)://[^\s]+$
                    type: string
                    description: An http(s), s3, gs or az address of a file, zip or tar. It is fetched and unpacked once.
                  secretRef:
                    description: 'With `url`: a Secret with credentials, such as AWS_ACCESS_KEY_ID, AWS_ENDPOINT_URL or Authorization.'
                    properties:
                      name:
                        description: Its name, in the same namespace.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                  path:
                    maxLength: 1024
                    minLength: 1
                    type: string
                    description: 'With `url`, `upload` or `local`: the folder, file or inner archive to take from it. `.`
                      is its root as it is.'
                  fromCompetition:
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                    description: 'With `upload`: another Competition in this namespace whose volume has the file, so it need
                      not be sent again.'
                  configMap:
                    description: A ConfigMap, each key a file.
                    properties:
                      name:
                        description: Its name, in the same namespace.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                  secret:
                    description: A Secret, each key a file.
                    properties:
                      name:
                        description: Its name, in the same namespace.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                  claim:
                    description: A PersistentVolumeClaim, mounted read-only.
                    properties:
                      name:
                        description: Its name, in the same namespace.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                      path:
                        maxLength: 1024
                        minLength: 1
                        type: string
                        description: 'A folder on the claim. Default: its root.'
                    required:
                    - name
                    type: object
                type: object
                x-kubernetes-validations:
                - message: set exactly one of files, url, upload, configMap, secret, claim
                  rule: '[has(self.files), has(self.url), has(self.upload), has(self.configMap), has(self.secret), has(self.claim)].exists_one(set,
                    set) || has(self.local)'
                - message: the cluster cannot read a local file; use `podium apply`, or put here the source that `podium upload`
                    prints
                  rule: '!has(self.local)'
                - message: sha256 goes with url
                  rule: '!has(self.sha256) || has(self.url)'
                - message: filename goes with url or upload
                  rule: '!has(self.filename) || has(self.url) || has(self.upload) || has(self.local)'
                - message: fromCompetition goes with upload
                  rule: '!has(self.fromCompetition) || has(self.upload)'
                - message: secretRef goes with url
                  rule: '!has(self.secretRef) || has(self.url)'
                - message: path goes with url or upload
                  rule: '!has(self.path) || has(self.url) || has(self.upload) || has(self.local)'
              pages:
                description: The site's pages, in order.
                items:
                  description: Describes one page of the site.
                  properties:
                    name:
                      description: Its address under /pages/. `overview` is the front page, and `terms` must be accepted.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    title:
                      maxLength: 200
                      minLength: 1
                      type: string
                      description: 'Default: from its name.'
                    content:
                      type: string
                      description: Its text.
                    source:
                      description: One file with its text, for a page too large to write here.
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
                          description: 'With `url`, `upload` or `local`: the file''s name. Its ending tells whether it is
                            an archive.'
                        local:
                          maxLength: 4096
                          minLength: 1
                          type: string
                          description: A file, folder or archive of any size, relative to the manifest. `podium apply` makes
                            an `upload` of it, and `kubectl apply` is refused.
                        url:
                          maxLength: 8192
                          pattern: ^([hH][tT][tT][pP][sS]?|s3|gs|az)://[^\s]+$
                          type: string
                          description: An http(s), s3, gs or az address of a file, zip or tar. It is fetched and unpacked
                            once.
                        secretRef:
                          description: 'With `url`: a Secret with credentials, such as AWS_ACCESS_KEY_ID, AWS_ENDPOINT_URL
                            or Authorization.'
                          properties:
                            name:
                              description: Its name, in the same namespace.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - name
                          type: object
                        path:
                          maxLength: 1024
                          minLength: 1
                          type: string
                          description: 'With `url`, `upload` or `local`: the folder, file or inner archive to take from it.
                            `.` is its root as it is.'
                        fromCompetition:
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                          description: 'With `upload`: another Competition in this namespace whose volume has the file, so
                            it need not be sent again.'
                        configMap:
                          description: A ConfigMap, each key a file.
                          properties:
                            name:
                              description: Its name, in the same namespace.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - name
                          type: object
                        secret:
                          description: A Secret, each key a file.
                          properties:
                            name:
                              description: Its name, in the same namespace.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - name
                          type: object
                        claim:
                          description: A PersistentVolumeClaim, mounted read-only.
                          properties:
                            name:
                              description: Its name, in the same namespace.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                            path:
                              maxLength: 1024
                              minLength: 1
                              type: string
                              description: 'A folder on the claim. Default: its root.'
                          required:
                          - name
                          type: object
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of files, url, upload, configMap, secret, claim
                        rule: '[has(self.files), has(self.url), has(self.upload), has(self.configMap), has(self.secret), has(self.claim)].exists_one(set,
                          set) || has(self.local)'
                      - message: the cluster cannot read a local file; use `podium apply`, or put here the source that `podium
                          upload` prints
                        rule: '!has(self.local)'
                      - message: sha256 goes with url
                        rule: '!has(self.sha256) || has(self.url)'
                      - message: filename goes with url or upload
                        rule: '!has(self.filename) || has(self.url) || has(self.upload) || has(self.local)'
                      - message: fromCompetition goes with upload
                        rule: '!has(self.fromCompetition) || has(self.upload)'
                      - message: secretRef goes with url
                        rule: '!has(self.secretRef) || has(self.url)'
                      - message: path goes with url or upload
                        rule: '!has(self.path) || has(self.url) || has(self.upload) || has(self.local)'
                    format:
                      default: Markdown
                      description: Markdown may hold HTML too. Scripts are removed from both.
                      enum:
                      - Markdown
                      - HTML
                      type: string
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: set content or source
                    rule: has(self.content) != has(self.source)
                maxItems: 50
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              assets:
                description: Public files that pages refer to, by relative address or under `{{ ASSET_BASE_URL }}`.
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
                    pattern: ^([hH][tT][tT][pP][sS]?|s3|gs|az)://[^\s]+$
                    type: string
                    description: An http(s), s3, gs or az address of a file, zip or tar. It is fetched and unpacked once.
                  secretRef:
                    description: 'With `url`: a Secret with credentials, such as AWS_ACCESS_KEY_ID, AWS_ENDPOINT_URL or Authorization.'
                    properties:
                      name:
                        description: Its name, in the same namespace.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                  path:
                    maxLength: 1024
                    minLength: 1
                    type: string
                    description: 'With `url`, `upload` or `local`: the folder, file or inner archive to take from it. `.`
                      is its root as it is.'
                  fromCompetition:
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                    description: 'With `upload`: another Competition in this namespace whose volume has the file, so it need
                      not be sent again.'
                  configMap:
                    description: A ConfigMap, each key a file.
                    properties:
                      name:
                        description: Its name, in the same namespace.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                  secret:
                    description: A Secret, each key a file.
                    properties:
                      name:
                        description: Its name, in the same namespace.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                  claim:
                    description: A PersistentVolumeClaim, mounted read-only.
                    properties:
                      name:
                        description: Its name, in the same namespace.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                      path:
                        maxLength: 1024
                        minLength: 1
                        type: string
                        description: 'A folder on the claim. Default: its root.'
                    required:
                    - name
                    type: object
                type: object
                x-kubernetes-validations:
                - message: set exactly one of files, url, upload, configMap, secret, claim
                  rule: '[has(self.files), has(self.url), has(self.upload), has(self.configMap), has(self.secret), has(self.claim)].exists_one(set,
                    set) || has(self.local)'
                - message: the cluster cannot read a local file; use `podium apply`, or put here the source that `podium upload`
                    prints
                  rule: '!has(self.local)'
                - message: sha256 goes with url
                  rule: '!has(self.sha256) || has(self.url)'
                - message: filename goes with url or upload
                  rule: '!has(self.filename) || has(self.url) || has(self.upload) || has(self.local)'
                - message: fromCompetition goes with upload
                  rule: '!has(self.fromCompetition) || has(self.upload)'
                - message: secretRef goes with url
                  rule: '!has(self.secretRef) || has(self.url)'
                - message: path goes with url or upload
                  rule: '!has(self.path) || has(self.url) || has(self.upload) || has(self.local)'
              terms:
                type: string
                description: What participants must accept, in Markdown. A page named `terms` takes its place.
              registration:
                default: Open
                description: Whether people may register on the site, and whether the organiser must then approve them.
                enum:
                - Open
                - Approval
                - Closed
                type: string
              admins:
                description: Participants from the start, who see every Submission and score. With `site.oidc`, one may be
                  an address.
                items:
                  maxLength: 100
                  minLength: 1
                  pattern: ^[^\x00-\x1f\x7f]+$
                  type: string
                maxItems: 100
                type: array
              maxTeamSize:
                maximum: 100
                minimum: 1
                type: integer
                description: 'Lets participants invite others, until a team has this many members. Default: only the organiser
                  makes teams.'
              announcements:
                items:
                  description: Holds one piece of news for participants.
                  properties:
                    time:
                      description: Its date. It is not shown before then.
                      format: date-time
                      type: string
                    title:
                      description: What the banner and the feed say.
                      maxLength: 200
                      minLength: 1
                      type: string
                    text:
                      default: ''
                      description: In Markdown.
                      maxLength: 10000
                      type: string
                  required:
                  - time
                  - title
                  type: object
                maxItems: 100
                type: array
                description: News for participants. The site shows new ones in a banner, and has an Atom feed.
              visibility:
                default: Public
                description: A draft's site shows only to participants, and to those with its secret link.
                enum:
                - Public
                - Draft
                type: string
              image:
                maxLength: 512
                minLength: 1
                pattern: ^\S+$
                type: string
                description: 'The default image for its programs. Default: the chart''s runtime image.'
              storage:
                description: Its volume.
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
                    description: 'Default: the chart''s, or else the cluster''s default class. Read only when the claim is
                      made.'
                  accessMode:
                    default: ReadWriteOnce
                    description: With ReadWriteOnce its pods keep to one node. The chart can change the default. Read when
                      the claim is made.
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
                  reserve:
                    minimum: 0
                    pattern: ^([0-9]+(?:\.[0-9]+)?)(m|k|M|G|T|P|Ki|Mi|Gi|Ti|Pi)?$
                    x-kubernetes-int-or-string: true
                    description: 'Free space that no upload, unpacking, install or saved output may take. Default: 5% of the
                      volume''s file system, and at most 512Mi.'
                  perParticipant:
                    minimum: 0
                    pattern: ^([0-9]+(?:\.[0-9]+)?)(m|k|M|G|T|P|Ki|Mi|Gi|Ti|Pi)?$
                    x-kubernetes-int-or-string: true
                    description: 'How much one participant may store: their uploads, packed and unpacked, and what their runs
                      saved. Beyond it, a new upload is refused. Default: no limit.'
                type: object
              maxConcurrentRuns:
                default: 8
                description: How many of its Jobs may run at once. 0 pauses the queue.
                minimum: 0
                type: integer
              pod:
                description: Defaults for every pod of this Competition.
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
                      description: Refers to another object by name.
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
              leaderboard:
                description: The default for its Phases that take Submissions.
                properties:
                  entry:
                    default: Best
                    description: Which of a participant's successful Submissions are on the board. Last goes by the time submitted.
                    enum:
                    - Best
                    - Last
                    - All
                    - Chosen
                    type: string
                  choose:
                    description: 'With `entry: Chosen`: how many finals there are, and how gaps are filled. Default: one,
                      or else the last.'
                    properties:
                      count:
                        default: 1
                        description: How many finals each participant has.
                        maximum: 100
                        minimum: 1
                        type: integer
                      fillBy:
                        description: A public column. Finals that a participant has not picked are their best Submissions
                          in it.
                        maxLength: 200
                        minLength: 1
                        type: string
                    required:
                    - fillBy
                    type: object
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
                      description: Describes one column of a leaderboard.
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
                          description: Calculates it from other columns.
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
                              items:
                                maxLength: 200
                                minLength: 1
                                type: string
                              maxItems: 200
                              minItems: 1
                              type: array
                              description: The names of other columns.
                            overCases:
                              maxLength: 200
                              minLength: 1
                              type: string
                              description: A column of the scorer's cases.csv. The standing entries are ranked on each case,
                                and a missing one ranks last. On a parent's board, these are the cases of all its children,
                                unless the column names a `phase`.
                            caseOrder:
                              enum:
                              - Ascending
                              - Descending
                              type: string
                              description: 'With `overCases`: Ascending means that a lower score on a case is better. Default:
                                the order of the column or the metric with that score, or else Descending.'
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
                          type: object
                          x-kubernetes-validations:
                          - message: set of or overCases
                            rule: has(self.of) != has(self.overCases)
                          - message: overCases goes with MeanRank
                            rule: '!has(self.overCases) || self.function == ''MeanRank'''
                          - message: caseOrder goes with overCases
                            rule: '!has(self.caseOrder) || has(self.overCases)'
                          - message: give one weight for each column in `of`
                            rule: '!has(self.weights) || has(self.of) && size(self.weights) == size(self.of)'
                          - message: Min and Max take no weights
                            rule: '!has(self.weights) || !(self.function in [''Min'', ''Max''])'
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
                        rule: '!has(self.computed) || !(has(self.score) || has(self.phase) && !has(self.computed.overCases))'
                    maxItems: 200
                    minItems: 1
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  uncertainty:
                    description: Gives each row `rankLow`, `rankHigh`, `low` and `high`. It needs a built-in metric, or a
                      scorer's cases.csv.
                    properties:
                      score:
                        maxLength: 200
                        minLength: 1
                        type: string
                        description: 'The score that `low` and `high` are about, as a column or cases.csv names it. On a board
                          that private scores order, its `private_` counterpart. Default: the column that orders the board.'
                      level:
                        default: 0.95
                        description: How often such an interval holds the truth.
                        maximum: 0.99
                        minimum: 0.5
                        type: number
                    type: object
                required:
                - columns
                type: object
                x-kubernetes-validations:
                - message: sortBy must name a column
                  rule: '!has(self.sortBy) || self.columns.exists(c, c.name == self.sortBy)'
                - message: 'choose goes with entry: Chosen'
                  rule: '!has(self.choose) || self.entry == ''Chosen'''
                - message: choose.fillBy must name a column
                  rule: '!has(self.choose) || self.columns.exists(c, c.name == self.choose.fillBy)'
              allowedHosts:
                description: Hosts that a Submission's `url` may name although their addresses are private.
                items:
                  type: string
                maxItems: 100
                type: array
              staging:
                description: A proxy, a private CA or a ServiceAccount for fetching sources.
                properties:
                  proxy:
                    maxLength: 300
                    type: string
                    description: An HTTP proxy, such as `http://proxy.example.org:3128`. In a Competition, `""` turns the
                      chart's off.
                  proxySecretRef:
                    description: A Secret with the proxy's `username` and `password`.
                    properties:
                      name:
                        description: Its name, in the same namespace.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                  noProxy:
                    maxLength: 8192
                    type: string
                    description: Hosts, domains and address ranges to reach directly, as in the variable `NO_PROXY`.
                  caBundle:
                    maxLength: 100000
                    type: string
                    description: Certificates to trust beside the public ones and the chart's, in PEM.
                  serviceAccountName:
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                    description: Its cloud identity reads the organiser's sources and requirements. Submissions' downloads
                      never get it.
                type: object
            type: object
            default: {}
          status:
            description: The state of its volume, site and sources.
            properties:
              observedGeneration:
                type: integer
                description: The generation of the spec that this status is about.
              conditions:
                description: '`Ready` holds once the volume exists, and files can be uploaded. `SharedVolume` holds if its
                  pods can spread over the nodes. `NetworkIsolated` is the last check''s result.'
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
              volume:
                description: Where its files are.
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
                  reserve:
                    type: integer
                    description: '`storage.reserve` in bytes, if that is set.'
                required:
                - claimName
                - uid
                type: object
              space:
                description: How full the volume is. It is rewritten hourly, or when the free space has changed by a tenth.
                properties:
                  freeBytes:
                    description: What is free, the reserve included.
                    type: integer
                  totalBytes:
                    description: Its size. Some storage classes give a folder of a larger disk.
                    type: integer
                  reserveBytes:
                    description: What uploads and runs leave free.
                    type: integer
                  time:
                    description: When it was measured.
                    format: date-time
                    type: string
                required:
                - freeBytes
                - totalBytes
                - reserveBytes
                - time
                type: object
              site:
                description: Its site. The condition `SiteConfigured` reports anything that the site cannot serve.
                properties:
                  service:
                    description: The Service, on port 80.
                    type: string
                  url:
                    type: string
                    description: Its address, if it has an Ingress.
                  key:
                    description: Signs the site's links and forms. The secret link of a draft derives from it.
                    type: string
                required:
                - service
                - key
                type: object
              sources:
                description: The `url` and `upload` sources of its Phases and its site, and the programs' requirements.
                items:
                  description: Reports how far one source has been fetched and unpacked onto the volume.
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
                      description: When this attempt began. Unset while it waits for its turn.
                    retryTime:
                      format: date-time
                      type: string
                      description: 'After a failure: when the next attempt begins.'
                    sha256:
                      type: string
                      description: The digest of what was fetched.
                    uploaded:
                      type: boolean
                      description: True if the file was uploaded to this volume, so that `fromCompetition` can take it from
                        here.
                    size:
                      type: integer
                      description: Its size in bytes, before unpacking.
                    stagingDigest:
                      type: string
                      description: Identifies the `staging` settings of this attempt. If it failed, other settings are tried
                        at once.
                  required:
                  - key
                  - origin
                  - reason
                  type: object
                type: array
            type: object
