# Generated from the models in operator/podium/api by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: phases.podium.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: podium.dev
  scope: Namespaced
  names:
    kind: Phase
    plural: phases
    singular: phase
    shortNames:
    - ph
    categories:
    - podium
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Competition
      jsonPath: .spec.competition
      type: string
      priority: 0
    - name: State
      jsonPath: .status.state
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
    - name: Starts
      jsonPath: .spec.startTime
      type: string
      priority: 1
    - name: Ends
      jsonPath: .spec.endTime
      type: string
      priority: 1
    - name: Entries
      jsonPath: .status.entries
      type: integer
      priority: 0
    - name: Leader
      jsonPath: .status.leaderboard[?(@.rank==1)].participant
      type: string
      priority: 0
    - name: Age
      jsonPath: .metadata.creationTimestamp
      type: date
      priority: 0
    schema:
      openAPIV3Schema:
        type: object
        description: One way to evaluate a submission, or a parent that fans a submission out to several.
        required:
        - spec
        x-kubernetes-validations:
        - rule: size(self.metadata.name) <= 63
          message: a name has at most 63 characters
        - rule: self.spec.competition == oldSelf.spec.competition || !has(oldSelf.status) || !has(oldSelf.status.hasSubmissions)
            || !oldSelf.status.hasSubmissions
          message: a Phase that has Submissions cannot change its Competition; give the new Phase another name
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
              order:
                minimum: 0
                type: integer
                description: Its place among the Competition's Phases. CodaLab programs read it as `competition-phase`.
              accepts:
                enum:
                - Results
                - Code
                - Either
                type: string
                description: 'Either takes a submission for code if it has a `metadata` file. Default: Code if a program runs
                  it.'
              mode:
                default: Sequential
                description: Whether scoring starts after ingestion, or runs beside it and reads predictions as they appear.
                enum:
                - Sequential
                - Concurrent
                type: string
              layout:
                default: Podium
                description: Where programs find their folders, and what their variables mean.
                enum:
                - Podium
                - CodaLab
                - AutoDL
                - Codabench
                - AIcrowd
                type: string
              ingestion:
                description: Runs the submitted code on the input data. It never sees the reference data.
                properties:
                  image:
                    maxLength: 512
                    minLength: 1
                    pattern: ^\S+$
                    type: string
                    description: 'Any image that has `sh`. Default: the Competition''s.'
                  resources:
                    description: Merged with the chart's default requests and limits. A value that is set here wins.
                    properties:
                      requests:
                        additionalProperties:
                          x-kubernetes-preserve-unknown-fields: true
                        description: What the container is promised, as in a Pod.
                        type: object
                      limits:
                        additionalProperties:
                          x-kubernetes-preserve-unknown-fields: true
                        description: 'What it may use at most, as in a Pod. GPUs go here: `nvidia.com/gpu: 1`.'
                        type: object
                    type: object
                  env:
                    description: Environment variables.
                    items:
                      description: Sets one environment variable.
                      properties:
                        name:
                          description: The variable's name.
                          maxLength: 200
                          pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                          type: string
                        value:
                          type: string
                          description: Its value, taken literally.
                        valueFrom:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          description: Where to get the value, as in a Pod.
                      required:
                      - name
                      type: object
                    maxItems: 100
                    type: array
                  requirements:
                    description: Python packages, installed once with this program's image, before the Phase is Ready.
                    properties:
                      file:
                        maxLength: 1024
                        minLength: 1
                        type: string
                        description: A pip requirements file in the program's source.
                      packages:
                        items:
                          pattern: ^[^\n]+$
                          type: string
                        maxItems: 200
                        type: array
                        description: Further requirements, one each, as pip takes them.
                      ignorePins:
                        default: false
                        description: Drops versions, for pins that no longer install.
                        type: boolean
                      indexUrl:
                        maxLength: 2000
                        pattern: ^https?://\S+$
                        type: string
                        description: 'The package index. Default: the chart''s `packageIndexUrl`, or else pip''s own.'
                    type: object
                    x-kubernetes-validations:
                    - message: set file, packages, or both
                      rule: has(self.file) || has(self.packages)
                  timeLimitSeconds:
                    default: 600
                    description: Wall-clock time, counted from the command's start. For scoring in Concurrent mode, from ingestion's
                      end.
                    maximum: 2592000
                    minimum: 1
                    type: integer
                  source:
                    description: The program's files. Leave it out if they are in the image.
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
                        description: 'With `url`, `upload` or `local`: the file''s name. Its ending tells whether it is an
                          archive.'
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
                        description: An http(s), s3, gs or az address of a file, zip or tar. It is fetched and unpacked once.
                      secretRef:
                        description: 'With `url`: a Secret with credentials, such as AWS_ACCESS_KEY_ID, AWS_ENDPOINT_URL or
                          Authorization.'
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
                        description: 'With `upload`: another Competition in this namespace whose volume has the file, so it
                          need not be sent again.'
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
                  command:
                    items:
                      type: string
                    maxItems: 200
                    minItems: 1
                    type: array
                    description: 'The words to run, with no shell. They may hold variables such as `$input`. Default: its
                      `metadata` file''s.'
                type: object
              scoring:
                description: Writes scores.json or scores.txt. A parent's gets its children's outputs, and is optional.
                properties:
                  image:
                    maxLength: 512
                    minLength: 1
                    pattern: ^\S+$
                    type: string
                    description: 'Any image that has `sh`. Default: the Competition''s.'
                  resources:
                    description: Merged with the chart's default requests and limits. A value that is set here wins.
                    properties:
                      requests:
                        additionalProperties:
                          x-kubernetes-preserve-unknown-fields: true
                        description: What the container is promised, as in a Pod.
                        type: object
                      limits:
                        additionalProperties:
                          x-kubernetes-preserve-unknown-fields: true
                        description: 'What it may use at most, as in a Pod. GPUs go here: `nvidia.com/gpu: 1`.'
                        type: object
                    type: object
                  env:
                    description: Environment variables.
                    items:
                      description: Sets one environment variable.
                      properties:
                        name:
                          description: The variable's name.
                          maxLength: 200
                          pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                          type: string
                        value:
                          type: string
                          description: Its value, taken literally.
                        valueFrom:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          description: Where to get the value, as in a Pod.
                      required:
                      - name
                      type: object
                    maxItems: 100
                    type: array
                  requirements:
                    description: Python packages, installed once with this program's image, before the Phase is Ready.
                    properties:
                      file:
                        maxLength: 1024
                        minLength: 1
                        type: string
                        description: A pip requirements file in the program's source.
                      packages:
                        items:
                          pattern: ^[^\n]+$
                          type: string
                        maxItems: 200
                        type: array
                        description: Further requirements, one each, as pip takes them.
                      ignorePins:
                        default: false
                        description: Drops versions, for pins that no longer install.
                        type: boolean
                      indexUrl:
                        maxLength: 2000
                        pattern: ^https?://\S+$
                        type: string
                        description: 'The package index. Default: the chart''s `packageIndexUrl`, or else pip''s own.'
                    type: object
                    x-kubernetes-validations:
                    - message: set file, packages, or both
                      rule: has(self.file) || has(self.packages)
                  timeLimitSeconds:
                    default: 600
                    description: Wall-clock time, counted from the command's start. For scoring in Concurrent mode, from ingestion's
                      end.
                    maximum: 2592000
                    minimum: 1
                    type: integer
                  source:
                    description: The program's files. Leave it out if they are in the image.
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
                        description: 'With `url`, `upload` or `local`: the file''s name. Its ending tells whether it is an
                          archive.'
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
                        description: An http(s), s3, gs or az address of a file, zip or tar. It is fetched and unpacked once.
                      secretRef:
                        description: 'With `url`: a Secret with credentials, such as AWS_ACCESS_KEY_ID, AWS_ENDPOINT_URL or
                          Authorization.'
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
                        description: 'With `upload`: another Competition in this namespace whose volume has the file, so it
                          need not be sent again.'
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
                  command:
                    items:
                      type: string
                    maxItems: 200
                    minItems: 1
                    type: array
                    description: 'The words to run, with no shell. They may hold variables such as `$input`. Default: its
                      `metadata` file''s.'
                  evaluator:
                    description: Calls an AIcrowd evaluator class in place of a command.
                    properties:
                      module:
                        default: evaluator
                        description: The module, such as `evaluator` or `task1.evaluate`, or its file's path in the source.
                        maxLength: 300
                        minLength: 1
                        type: string
                      class:
                        default: AIcrowdEvaluator
                        description: The class with the `_evaluate` method.
                        maxLength: 200
                        minLength: 1
                        type: string
                      groundTruthPath:
                        maxLength: 1024
                        minLength: 1
                        type: string
                        description: 'Within the reference data, or else the source. Default: the reference data''s only file,
                          or its folder.'
                      keywords:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        description: Further arguments for the constructor.
                    type: object
                  metric:
                    description: Computes a metric in place of a command. It runs in the chart's runtime image, unless `image`
                      is set here.
                    properties:
                      name:
                        enum:
                        - accuracy
                        - balanced_accuracy
                        - f1
                        - f1_macro
                        - auc
                        - average_precision
                        - log_loss
                        - quadratic_kappa
                        - rmse
                        - mae
                        - r2
                        - pearson
                        - spearman
                        type: string
                        description: A built-in metric. Its score has the same name.
                      file:
                        maxLength: 1024
                        minLength: 1
                        type: string
                        description: A Kaggle metric file in `source`, with a `score` function. Its score is named `score`.
                      order:
                        enum:
                        - Ascending
                        - Descending
                        type: string
                        description: 'With `file`: Ascending means that lower is better.'
                      keywords:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        description: 'With `file`: further arguments for `score`.'
                      id:
                        maxLength: 200
                        minLength: 1
                        type: string
                        description: 'The column that names each row. Default: the solution''s column `id`, or else its first.'
                      target:
                        x-kubernetes-preserve-unknown-fields: true
                        description: 'The column to predict, or a list of them. Default: all others.'
                      usage:
                        maxLength: 200
                        minLength: 1
                        type: string
                        description: 'The solution''s column of Public, Private and Ignored. Private rows give `private_<score>`.
                          Default: a column named Usage, if there is one, but then the default leaderboard has no private
                          column.'
                      group:
                        maxLength: 200
                        minLength: 1
                        type: string
                        description: 'With `name`: the solution''s column, such as the patient, whose rows are resampled as
                          one for confidence intervals. Default: each row by itself.'
                    type: object
                    x-kubernetes-validations:
                    - message: set name or file
                      rule: has(self.name) != has(self.file)
                    - message: a metric file needs order, and a built-in metric has its own
                      rule: has(self.order) == has(self.file)
                    - message: keywords goes with file
                      rule: '!has(self.keywords) || has(self.file)'
                    - message: group goes with name
                      rule: '!has(self.group) || has(self.name)'
                type: object
                x-kubernetes-validations:
                - message: set command or evaluator, not both
                  rule: '!(has(self.command) && has(self.evaluator))'
                - message: a metric needs no command or evaluator
                  rule: '!has(self.metric) || !(has(self.command) || has(self.evaluator))'
                - message: a metric file needs a source, and a built-in metric takes none
                  rule: '!has(self.metric) || has(self.metric.file) == has(self.source)'
              submissionProgram:
                description: Runs the command that a submission brings in its `metadata` file.
                properties:
                  image:
                    maxLength: 512
                    minLength: 1
                    pattern: ^\S+$
                    type: string
                    description: 'Any image that has `sh`. Default: the Competition''s.'
                  resources:
                    description: Merged with the chart's default requests and limits. A value that is set here wins.
                    properties:
                      requests:
                        additionalProperties:
                          x-kubernetes-preserve-unknown-fields: true
                        description: What the container is promised, as in a Pod.
                        type: object
                      limits:
                        additionalProperties:
                          x-kubernetes-preserve-unknown-fields: true
                        description: 'What it may use at most, as in a Pod. GPUs go here: `nvidia.com/gpu: 1`.'
                        type: object
                    type: object
                  env:
                    description: Environment variables.
                    items:
                      description: Sets one environment variable.
                      properties:
                        name:
                          description: The variable's name.
                          maxLength: 200
                          pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                          type: string
                        value:
                          type: string
                          description: Its value, taken literally.
                        valueFrom:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          description: Where to get the value, as in a Pod.
                      required:
                      - name
                      type: object
                    maxItems: 100
                    type: array
                  requirements:
                    description: Python packages, installed once with this program's image, before the Phase is Ready.
                    properties:
                      file:
                        maxLength: 1024
                        minLength: 1
                        type: string
                        description: A pip requirements file in the program's source.
                      packages:
                        items:
                          pattern: ^[^\n]+$
                          type: string
                        maxItems: 200
                        type: array
                        description: Further requirements, one each, as pip takes them.
                      ignorePins:
                        default: false
                        description: Drops versions, for pins that no longer install.
                        type: boolean
                      indexUrl:
                        maxLength: 2000
                        pattern: ^https?://\S+$
                        type: string
                        description: 'The package index. Default: the chart''s `packageIndexUrl`, or else pip''s own.'
                    type: object
                    x-kubernetes-validations:
                    - message: set file, packages, or both
                      rule: has(self.file) || has(self.packages)
                  timeLimitSeconds:
                    default: 600
                    description: Wall-clock time, counted from the command's start. For scoring in Concurrent mode, from ingestion's
                      end.
                    maximum: 2592000
                    minimum: 1
                    type: integer
                type: object
              inputData:
                description: What ingestion reads.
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
              referenceData:
                description: The answers. Only scoring reads them.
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
              topFolder:
                default: Lift
                description: What to do with a submitted archive that holds one folder and nothing else. Auto does as the
                  layout's own platform would and, if the run then fails, tries once more the other way.
                enum:
                - Lift
                - Keep
                - Auto
                type: string
              onMissingScore:
                default: Fail
                description: For a run without the score that orders the leaderboard. RankLast needs only one of the board's
                  scores.
                enum:
                - Fail
                - RankLast
                type: string
              onIngestionFailure:
                default: Fail
                description: 'Score: score what ingestion wrote before it crashed or ran out of time. ScoreCrash: only after
                  a crash.'
                enum:
                - Fail
                - Score
                - ScoreCrash
                type: string
              network:
                default: None
                description: None puts the pod under a NetworkPolicy that denies everything.
                enum:
                - None
                - Open
                type: string
              pod:
                description: Merged with the Competition's. A value that is set here wins.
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
              isolation:
                default: SharedPod
                description: SeparatePods predicts in a pod that has no reference data and no scorer, and then scores in another.
                  It needs Sequential mode. On a parent, it holds for all its children.
                enum:
                - SharedPod
                - SeparatePods
                type: string
              scoringPod:
                description: For a pod that only scores, in place of `pod`. It keeps only the sizes, time-out and pull Secrets
                  of `pod`.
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
              scoringNetwork:
                enum:
                - None
                - Open
                type: string
                description: 'For a pod that only scores. Default: as `network`.'
              submissionImages:
                description: Takes a container image as a submission, and runs it in a pod of its own. A parent's holds for
                  its children, and a child's own gives only its resources and time limit.
                properties:
                  allowed:
                    description: What a name must start with, in whole path segments, such as `registry.example.org/contest/{participant}/`.
                      Set it on the Phase that is submitted to. With none, no image is taken.
                    items:
                      maxLength: 255
                      type: string
                    maxItems: 50
                    type: array
                  maxSize:
                    minimum: 0
                    pattern: ^([0-9]+(?:\.[0-9]+)?)(m|k|M|G|T|P|Ki|Mi|Gi|Ti|Pi)?$
                    x-kubernetes-int-or-string: true
                    description: 'The size of an image''s layers, as the registry stores them. Default: 20Gi.'
                  plainHttp:
                    default: false
                    description: Speaks HTTP to the registry in place of HTTPS. The nodes must be set up for that too.
                    type: boolean
                  resources:
                    description: Merged with the chart's default requests and limits. A value that is set here wins.
                    properties:
                      requests:
                        additionalProperties:
                          x-kubernetes-preserve-unknown-fields: true
                        description: What the container is promised, as in a Pod.
                        type: object
                      limits:
                        additionalProperties:
                          x-kubernetes-preserve-unknown-fields: true
                        description: 'What it may use at most, as in a Pod. GPUs go here: `nvidia.com/gpu: 1`.'
                        type: object
                    type: object
                  timeLimitSeconds:
                    default: 600
                    description: Wall-clock time, counted from the command's start, and so after the pull.
                    maximum: 2592000
                    minimum: 1
                    type: integer
                type: object
              submissionRequirements:
                description: Installs a submission's requirements.txt, once for all children. Set it on the Phase that is
                  submitted to.
                properties:
                  maxSize:
                    minimum: 0
                    pattern: ^([0-9]+(?:\.[0-9]+)?)(m|k|M|G|T|P|Ki|Mi|Gi|Ti|Pi)?$
                    x-kubernetes-int-or-string: true
                    description: 'The size of the installed packages. Default: 2Gi.'
                  indexUrl:
                    maxLength: 2000
                    pattern: ^https?://\S+$
                    type: string
                    description: 'The only index that they come from. Default: the chart''s `packageIndexUrl`, or else pip''s
                      own.'
                  timeLimitSeconds:
                    default: 600
                    description: How long pip may take. It does not count against the programs' time limits.
                    maximum: 2592000
                    minimum: 1
                    type: integer
                type: object
              competition:
                description: The Competition that it belongs to. It cannot change once the Phase has Submissions.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                type: string
              extends:
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                type: string
                description: Another Phase of the Competition. This one takes from it the programs, limits and feedback that
                  it does not set, but never its data, dates or network.
              title:
                maxLength: 200
                minLength: 1
                type: string
                description: 'What the site calls it. Default: its name.'
              description:
                maxLength: 20000
                type: string
                description: For the site, in Markdown.
              color:
                maxLength: 30
                pattern: ^([A-Za-z]+|#[0-9A-Fa-f]{3,8})$
                type: string
                description: 'Its colour on the site: a CSS name, or #rrggbb.'
              downloads:
                description: Links and files for participants, such as a starting kit.
                items:
                  description: Offers participants a link or files.
                  properties:
                    title:
                      description: What the link says.
                      maxLength: 200
                      minLength: 1
                      type: string
                    description:
                      maxLength: 2000
                      type: string
                      description: Shown beside it.
                    url:
                      maxLength: 4096
                      pattern: ^(https?|ftp)://\S+$
                      type: string
                      description: A link to another site.
                    source:
                      description: 'Files that the site serves to approved participants once the Phase has started: one file,
                        or a zip of them.'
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
                  required:
                  - title
                  type: object
                  x-kubernetes-validations:
                  - message: set url or source
                    rule: has(self.url) != has(self.source)
                maxItems: 50
                type: array
              feedback:
                description: What the site shows participants, and when.
                properties:
                  scores:
                    default: Live
                    description: When participants see scores. Until then the Phase is blind, and all that could show a score
                      is withheld.
                    enum:
                    - Live
                    - AfterEnd
                    - Never
                    type: string
                  leaderboard:
                    enum:
                    - Live
                    - AfterEnd
                    - Never
                    type: string
                    description: 'Default, and at the earliest: as `scores`.'
                  logs:
                    enum:
                    - Live
                    - AfterEnd
                    - Never
                    type: string
                    description: 'Default: as `scores`. Scoring''s own logs never come earlier than that.'
                  detailedResults:
                    enum:
                    - Live
                    - AfterEnd
                    - Never
                    type: string
                    description: 'Also images and videos. Default, and at the earliest: as `scores`.'
                  outputs:
                    enum:
                    - Live
                    - AfterEnd
                    - Never
                    type: string
                    description: 'Default, and at the earliest: as `scores`.'
                type: object
              acceptsSubmissions:
                default: true
                description: False for a Phase that runs only as a child.
                type: boolean
              startTime:
                format: date-time
                type: string
                description: 'Submissions count from this moment. Default: at once.'
              endTime:
                format: date-time
                type: string
                description: 'Submissions count until just before this moment. Default: for ever.'
              quota:
                description: How much each participant may submit.
                properties:
                  total:
                    minimum: 0
                    type: integer
                    description: 'Submissions for each participant. Unset: no limit; 0: nobody may submit.'
                  perDay:
                    minimum: 0
                    type: integer
                    description: Submissions for each participant in a UTC day.
                  computeSecondsPerDay:
                    minimum: 0
                    type: integer
                    description: Once a participant's Submissions of this UTC day have run for this long, further ones are
                      refused. One waits while the earlier ones could still get there.
                  countFailed:
                    default: false
                    description: Counts all Submissions that failed by the participant's own doing, not only those that revealed
                      a score.
                    type: boolean
                  extra:
                    additionalProperties:
                      minimum: 0
                      type: integer
                    description: 'By participant: how many Submissions they may make beyond `total` and `perDay`.'
                    type: object
                type: object
              maxSubmissionSize:
                minimum: 0
                pattern: ^([0-9]+(?:\.[0-9]+)?)(m|k|M|G|T|P|Ki|Mi|Gi|Ti|Pi)?$
                x-kubernetes-int-or-string: true
                description: The size of the submitted file, before unpacking.
              maxUnpackedSize:
                minimum: 0
                pattern: ^([0-9]+(?:\.[0-9]+)?)(m|k|M|G|T|P|Ki|Mi|Gi|Ti|Pi)?$
                x-kubernetes-int-or-string: true
                description: 'The size of a submitted archive''s files. Default: 100 times `maxSubmissionSize` and at least
                  256Mi, or 32Gi without that. 32Gi is also the most.'
              form:
                items:
                  description: Describes one question of a Phase's form.
                  properties:
                    name:
                      description: Its key in a Submission's `answers`, and its heading in CSV files.
                      maxLength: 63
                      pattern: ^[A-Za-z0-9][A-Za-z0-9_-]*$
                      type: string
                    label:
                      maxLength: 200
                      pattern: \S
                      type: string
                      description: 'What pages call it. Default: `name`.'
                    help:
                      maxLength: 1000
                      type: string
                      description: Plain text, shown under the label.
                    type:
                      default: Text
                      description: Text is one line, and LongText several. Choice takes one of `options`, and Choices any
                        number of them.
                      enum:
                      - Text
                      - LongText
                      - Choice
                      - Choices
                      - Checkbox
                      - URL
                      type: string
                    options:
                      items:
                        maxLength: 200
                        pattern: \S
                        type: string
                      maxItems: 200
                      minItems: 1
                      type: array
                      description: For Choice and Choices, in the order they are shown.
                    maxLength:
                      maximum: 10000
                      minimum: 1
                      type: integer
                      description: 'In characters. Default: 200 for Text, 4000 for LongText and 500 for URL.'
                    required:
                      default: false
                      description: It must be answered, and a Checkbox ticked. A test or a baseline may leave it out.
                      type: boolean
                    onBoard:
                      default: false
                      description: Shows the answer on the leaderboard. Otherwise only its participant and the organiser see
                        it.
                      type: boolean
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: Choice and Choices need options, and no other type takes them
                    rule: has(self.options) == (self.type in ['Choice', 'Choices'])
                  - message: maxLength goes with Text, LongText or URL
                    rule: '!has(self.maxLength) || self.type in [''Text'', ''LongText'', ''URL'']'
                maxItems: 50
                type: array
                description: Questions to answer with each Submission. An edit does not affect those that have been made.
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              migrateFrom:
                description: At `startTime`, resubmits that Phase's leaderboard entries here, outside the quota.
                properties:
                  phase:
                    description: A Phase of the same Competition.
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                required:
                - phase
                type: object
              children:
                description: 'Makes it a parent: a Submission runs on each of these, in parallel.'
                items:
                  description: Names a child Phase, on which a parent runs each Submission.
                  properties:
                    phase:
                      description: A Phase of the same Competition, with no children of its own.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                      type: string
                    folder:
                      maxLength: 100
                      pattern: ^[A-Za-z0-9_][A-Za-z0-9_.-]*$
                      type: string
                      description: 'The name of its output under the parent''s `$input`. Default: `res_<phase>`.'
                  required:
                  - phase
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-map-keys:
                - phase
                x-kubernetes-list-type: map
              onChildFailure:
                default: Score
                description: 'Score: go on with the children that scored. If none did, the Submission fails either way.'
                enum:
                - Score
                - Fail
                type: string
              standby:
                maximum: 100
                minimum: 0
                type: integer
                description: How many pods to keep started for each of its runs while it is open. They hold their resources
                  meanwhile.
              leaderboard:
                description: 'Default: the Competition''s; for a child, its parent''s columns about it; or else its metric''s
                  scores.'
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
            required:
            - competition
            type: object
            x-kubernetes-validations:
            - message: endTime must be after startTime
              rule: '!has(self.startTime) || !has(self.endTime) || self.startTime < self.endTime'
            - message: a Phase needs scoring, or children
              rule: has(self.scoring) || (has(self.children) && size(self.children) > 0) || has(self.extends)
            - message: 'a parent only scores: put ingestion, submissionProgram and inputData on its children'
              rule: '!(has(self.children) && size(self.children) > 0) || !(has(self.ingestion) || has(self.submissionProgram)
                || has(self.inputData))'
            - message: Concurrent mode needs ingestion or submissionProgram
              rule: self.mode != 'Concurrent' || has(self.ingestion) || has(self.submissionProgram) || has(self.extends)
            - message: to accept code, set ingestion or submissionProgram
              rule: '!has(self.accepts) || self.accepts == ''Results'' || has(self.ingestion) || has(self.submissionProgram)
                || has(self.submissionImages) || (has(self.children) && size(self.children) > 0) || has(self.extends)'
            - message: SeparatePods and submissionImages need Sequential mode
              rule: self.mode != 'Concurrent' || (self.isolation != 'SeparatePods' && !has(self.submissionImages))
          status:
            description: Its readiness and its leaderboard.
            properties:
              state:
                enum:
                - Upcoming
                - Open
                - Closed
                - Settled
                type: string
                description: Settled is closed, with nothing left to run. A child follows its parents.
              migration:
                description: How far `migrateFrom` has got.
                properties:
                  phase:
                    description: The Phase whose entries move here.
                    type: string
                  cutoff:
                    description: When it began. Later Submissions do not move, unless the dates are moved past it.
                    format: date-time
                    type: string
                  migrated:
                    description: How many participants have been moved.
                    type: integer
                  waiting:
                    description: How many still have work running there.
                    type: integer
                  complete:
                    description: True once nobody is left.
                    type: boolean
                  lateArrivals:
                    items:
                      type: string
                    type: array
                    description: Submissions that were made in time, but were still being stored when it began. It has taken
                      them into account.
                  participants:
                    description: Those who have been moved, until it is complete.
                    items:
                      type: string
                    type: array
                required:
                - phase
                - cutoff
                type: object
              observedGeneration:
                type: integer
                description: The generation of the spec that this status is about.
              conditions:
                description: '`Ready` holds once it, its children and their sources can be run. `Open` and `Settled` follow
                  `state`. `ScoresComplete` is false while the leaderboard needs a score that a Submission''s status dropped,
                  or while a restore has not brought back all results. `MigratesAfterClose` is false if the Phase of `migrateFrom`
                  stays open after its entries have moved. `SelectsByPublicScores` is false if a private score selects among
                  all of a participant''s Submissions. `OwnFeedback` is false if a parent withholds more from this child''s
                  own Submissions than the child does. `Standby` is false if it cannot have all the standby pods that it asks
                  for. `Analysed` is Unknown while mean ranks over cases or intervals are computed, and false if some cannot
                  be.'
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
              hasSubmissions:
                type: boolean
                description: True while it, or a parent, has a Submission that was admitted.
              tally:
                description: How many results it has.
                properties:
                  uid:
                    type: string
                    description: The UID of the Phase that they were counted for. While it is not this Phase's, results are
                      missing.
                  results:
                    type: integer
                    description: How many admitted Submissions to it have ended, plus one for each parent that has any. Unset
                      if a restore lost the count.
                type: object
              entries:
                description: How many entries are ranked. Baselines are not.
                type: integer
              leaderboard:
                description: The top 100 ranked rows and the baselines among them, or as many as fit in 300 KB. While runs
                  wait for slots, it is written only every ten seconds. The site and `podium leaderboard` do not lag.
                items:
                  description: Holds one entry of a leaderboard.
                  properties:
                    rank:
                      type: integer
                      description: From 1. Equal entries share one. A baseline has none.
                    participant:
                      description: Whose entry it is.
                      type: string
                    submission:
                      description: The Submission's name.
                      type: string
                    scores:
                      additionalProperties:
                        type: number
                      description: By column name. A missing score has no key.
                      type: object
                    baseline:
                      type: boolean
                      description: True for an organiser's baseline, which is shown in its place.
                    publicRank:
                      type: integer
                      description: 'On a board that private scores order: the participant''s rank on the public board. With
                        `entry: All`, this Submission''s.'
                    rankLow:
                      type: integer
                      description: 'With `uncertainty`: the best rank that its cases allow. 1 means that it cannot be told
                        from the leader.'
                    rankHigh:
                      type: integer
                      description: The worst such rank.
                    low:
                      type: number
                      description: 'With `uncertainty`: the lower end of its score''s confidence interval.'
                    high:
                      type: number
                      description: The upper end.
                  required:
                  - participant
                  - submission
                  type: object
                type: array
              analysis:
                description: The last analysis of the cases, for a leaderboard with `uncertainty` or `overCases`.
                properties:
                  job:
                    description: Its Job.
                    type: string
                  endTime:
                    description: When it ended.
                    format: date-time
                    type: string
                  results:
                    type: string
                    description: The last results, packed. Each names the digest of its inputs, and counts only for those.
                  failure:
                    type: string
                    description: Why it failed. It is tried again, less and less often.
                  failures:
                    type: integer
                    description: How many have failed in a row.
                required:
                - job
                - endTime
                type: object
            type: object
    selectableFields:
    - jsonPath: .spec.competition
