title: lbfrontend sweep
description: Lets lbfrontend_orphan_sweep delete leftovers, beside the roles for plans and applies
stage: GA
includedPermissions:
  - compute.firewalls.delete
  - compute.firewalls.get
  - compute.forwardingRules.delete
  - compute.forwardingRules.get
  - compute.globalOperations.get
  - compute.healthChecks.delete
  - compute.healthChecks.get
  - compute.httpHealthChecks.delete
  - compute.httpHealthChecks.get
  - compute.instanceGroups.delete
  - compute.instanceGroups.get
  - compute.networks.updatePolicy
  - compute.regionBackendServices.delete
  - compute.regionBackendServices.get
  - compute.regionHealthChecks.delete
  - compute.regionHealthChecks.get
  - compute.targetPools.delete
  - compute.targetPools.get
