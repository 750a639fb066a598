# Values for the ks-core chart. Extensions do not inherit the global registry, so both are set.
global:
  imageRegistry: {{registry}}
extension:
  imageRegistry: {{registry}}
ksExtensionRepository:{{?museum_tag}}
  image:{{?museum_tag}}
    tag: {{museum_tag}}
