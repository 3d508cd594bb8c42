title: lbfrontend apply
description: Lets the lbfrontend provider reserve addresses and make endpoint groups, beside the role for plans
stage: GA
includedPermissions:
  - compute.addresses.create
  - compute.addresses.createInternal
  - compute.addresses.delete
  - compute.addresses.deleteInternal
  - compute.addresses.get
  - compute.networkEndpointGroups.create
  - compute.networkEndpointGroups.delete
  - compute.networkEndpointGroups.get
  - compute.regionOperations.get
  - compute.subnetworks.use
  - compute.zoneOperations.get
