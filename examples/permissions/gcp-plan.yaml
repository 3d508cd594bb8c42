title: lbfrontend plan
description: Lets the lbfrontend provider plan, refresh, import and take an inventory
stage: GA
includedPermissions:
  - compute.addresses.list
  - compute.backendServices.list
  - compute.firewalls.list
  - compute.forwardingRules.list
  - compute.healthChecks.list
  - compute.httpHealthChecks.list
  - compute.instanceGroups.list
  - compute.instances.get
  - compute.instances.list
  - compute.networkEndpointGroups.list
  - compute.networks.get
  - compute.serviceAttachments.list
  - compute.subnetworks.get
  - compute.targetPools.list
  - compute.zones.list
