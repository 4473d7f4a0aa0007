package: api
output: internal/api/openapi.gen.go
generate:
  models: true
  gin-server: true
output-options:
  # An optional field is a plain value, unless the schema asks for a pointer to tell absent from zero.
  prefer-skip-optional-pointer: true
  prefer-skip-optional-pointer-with-omitzero: true
  name-normalizer: ToCamelCaseWithInitialisms
  additional-initialisms: [SKU, SMS]
compatibility:
  always-prefix-enum-values: true
