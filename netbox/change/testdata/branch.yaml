title: Bring up the Troy branch
steps:
  - {create: sites, as: site, set: {name: Troy, slug: troy, status: planned}}
  - {create: racks, as: rack, set: {name: R1, site: $site}}
  - create: devices
    as: router
    set: {name: troy-rtr01, site: $site, rack: $rack, position: 40, face: front, role: router, device_type: Catalyst 8300}
  - create: devices
    as: switch
    set: {name: troy-sw01, site: $site, rack: $rack, position: 38, face: front, role: access-switch, device_type: EX3400-24P, tags: [monitored]}
  - create: cables
    set:
      a_terminations: {interfaces: {device: $router, name: GigabitEthernet0/0/0}}
      b_terminations: {interfaces: {device: $switch, name: ge-0/0/0}}
  - {allocate: prefixes, as: lan, from: 10.0.64.0/19, length: 26, set: {scope: $site}}
  - allocate: ip_addresses
    as: router-ip
    from: $lan
    set: {assigned_object: {interfaces: {device: $router, name: GigabitEthernet0/0/0}}}
  - allocate: ip_addresses
    as: switch-ip
    from: $lan
    set: {assigned_object: {interfaces: {device: $switch, name: ge-0/0/0}}}
  - {update: devices, target: $router, set: {primary_ip4: $router-ip}}
  - {update: devices, target: $switch, set: {primary_ip4: $switch-ip}}
