# Written by scripts/netbox-tests. Run with: ferrule test netbox --sample
- name: "Count devices"
  input: "How many devices are there in all? Count them with a query."
  expected_rows: [[294]]
- name: "Devices by status"
  input: "Count the devices in each status."
  expected_rows: [["active", 285], ["failed", 1], ["offline", 1], ["staged", 7]]
- name: "Sites that are not active"
  input: "List the sites that are not active, with their status."
  expected_rows: [["Austin", "staging"], ["Dublin", "planned"], ["Reno", "retired"]]
- name: "Devices by site"
  input: "Count the devices at every site, by site name, including sites that have none."
  expected_rows: [["Albany", 23], ["Ashburn", 62], ["Austin", 7], ["Bristol", 6], ["Buffalo", 8], ["Dublin", 0], ["Frankfurt", 46], ["Hartford", 5], ["Leeds", 6], ["Lyon", 5], ["Madison", 6], ["Montréal", 8], ["Omaha", 7], ["Ottawa", 6], ["Pittsburgh", 10], ["Portland", 7], ["Raleigh", 6], ["Reno", 0], ["Sacramento", 7], ["Savannah", 6], ["Seattle", 34], ["Singapore", 8], ["St. Louis", 9], ["Tulsa", 6], ["Zürich", 6]]
- name: "Devices by role"
  input: "Count the devices in each role that is in use, by role name."
  expected_rows: [["Access Point", 26], ["Access Switch", 51], ["Console Server", 23], ["Core Switch", 8], ["Leaf Switch", 14], ["PDU", 70], ["Patch Panel", 32], ["Router", 27], ["Server", 43]]
- name: "Devices by manufacturer"
  input: "Count the devices from each manufacturer that has any."
  expected_rows: [["APC", 70], ["Arista", 22], ["Cisco", 72], ["Corning", 14], ["Dell", 43], ["Juniper", 32], ["Opengear", 23], ["Panduit", 18]]
- name: "Devices by platform"
  input: "Count the devices on each platform, by platform name. Leave out devices with no platform and platforms with no devices."
  expected_rows: [["APC AOS", 70], ["Cisco AP", 26], ["EOS", 22], ["IOS XE", 46], ["Junos", 31], ["Opengear OS", 23], ["Proxmox VE", 43]]
- name: "Devices at a site"
  input: "List the devices at Albany with their model."
  expected_rows: [["alb-ap01", "Catalyst 9120AXI"], ["alb-ap02", "Catalyst 9120AXI"], ["alb-con01", "CM8148"], ["alb-core01", "7050SX3-48C8"], ["alb-core02", "7050SX3-48C8"], ["alb-pdu01", "AP8853"], ["alb-pdu02", "AP8853"], ["alb-pdu03", "AP8853"], ["alb-pdu04", "AP8853"], ["alb-pdu05", "AP8853"], ["alb-pdu06", "AP8853"], ["alb-pp01", "24-port LC panel"], ["alb-pp02", "24-port LC panel"], ["alb-pp03", "24-port LC panel"], ["alb-pp04", "24-port LC panel"], ["alb-rtr01", "Catalyst 8300"], ["alb-rtr02", "Catalyst 8300"], ["alb-sw01", "EX3400-24P"], ["alb-sw02", "Catalyst 9300-48P"], ["alb-sw03", "Catalyst 9300-48P"], ["alb-sw04", "Catalyst 9300-48P"], ["alb-sw05", "Catalyst 9300-48P"], ["alb-sw06", "Catalyst 9300-48P"]]
- name: "Devices in a rack"
  input: "Which devices are in rack R12 at Albany?"
  expected_rows: [["alb-pdu03"], ["alb-pdu04"], ["alb-pp01"], ["alb-sw02"], ["alb-sw03"], ["alb-sw04"]]
- name: "Devices that are not active"
  input: "List every device that is not active, with its site and status."
  expected_rows: [["aus-ap01", "Austin", "staged"], ["aus-con01", "Austin", "staged"], ["aus-pdu01", "Austin", "staged"], ["aus-pdu02", "Austin", "staged"], ["aus-pp01", "Austin", "staged"], ["aus-rtr01", "Austin", "staged"], ["aus-sw01", "Austin", "staged"], ["rdu-rtr01", "Raleigh", "offline"], ["smf-rtr01", "Sacramento", "failed"]]
- name: "Serial of a device"
  input: "What is the serial number of alb-rtr01?"
  expected_rows: [["CIEXX3MQARW"]]
- name: "Duplicate serials"
  input: "Which serial numbers are on more than one device? One row for each serial, and ignore blank ones."
  expected_rows: [["CISRJQNAG0F"], ["DERH04AQSKF"]]
- name: "Sites with no active router"
  input: "Which sites, in any status, have no active device in the router role?"
  expected_rows: [["Austin"], ["Dublin"], ["Raleigh"], ["Reno"], ["Sacramento"]]
- name: "Sites with no racks"
  input: "Which sites have no racks?"
  expected_rows: [["Dublin"], ["Reno"]]
- name: "Large sites"
  input: "Which sites have more than 15 devices, and how many does each have?"
  expected_rows: [["Albany", 23], ["Ashburn", 62], ["Frankfurt", 46], ["Seattle", 34]]
- name: "Sites under a region"
  input: "List the sites in the Europe region, including its subregions."
  expected_rows: [["Bristol"], ["Dublin"], ["Frankfurt"], ["Leeds"], ["Lyon"], ["Zürich"]]
- name: "Racks by site"
  input: "Count the racks at each site that has any."
  expected_rows: [["Albany", 3], ["Ashburn", 5], ["Austin", 1], ["Bristol", 1], ["Buffalo", 1], ["Frankfurt", 4], ["Hartford", 1], ["Leeds", 1], ["Lyon", 1], ["Madison", 1], ["Montréal", 1], ["Omaha", 1], ["Ottawa", 1], ["Pittsburgh", 1], ["Portland", 1], ["Raleigh", 1], ["Sacramento", 1], ["Savannah", 1], ["Seattle", 4], ["Singapore", 1], ["St. Louis", 1], ["Tulsa", 1], ["Zürich", 1]]
- name: "Devices in each rack"
  input: "For each rack at Ashburn, by name, how many devices does it hold?"
  expected_rows: [["A01", 12], ["B01", 15], ["B02", 14], ["B03", 12], ["B04", 9]]
- name: "Unracked devices by role"
  input: "Count the devices that are in no rack, by role name. Leave out roles with none."
  expected_rows: [["Access Point", 26]]
- name: "Interfaces of a device"
  input: "List the interfaces of alb-rtr01."
  expected_rows: [["GigabitEthernet0/0/0"], ["GigabitEthernet0/0/1"], ["GigabitEthernet0/0/2"], ["GigabitEthernet0/0/3"], ["TenGigabitEthernet0/1/0"], ["TenGigabitEthernet0/1/0.10"], ["TenGigabitEthernet0/1/0.20"], ["TenGigabitEthernet0/1/0.30"], ["TenGigabitEthernet0/1/0.40"], ["TenGigabitEthernet0/1/1"], ["TenGigabitEthernet0/1/2"], ["TenGigabitEthernet0/1/3"]]
- name: "Cabled interfaces"
  input: "Which interfaces of alb-sw03 have a cable?"
  expected_rows: [["TenGigabitEthernet1/1/1"], ["TenGigabitEthernet1/1/2"]]
- name: "Interfaces by type"
  input: "Count the interfaces of each type."
  expected_rows: [["1000base-t", 2046], ["10gbase-x-sfpp", 1470], ["ieee802.11ax", 52], ["lag", 43], ["virtual", 176]]
- name: "Disabled interfaces"
  input: "How many device interfaces are disabled? Count them with a query."
  expected_rows: [[2171]]
- name: "Interfaces by site"
  input: "Count the device interfaces at each site that has any."
  expected_rows: [["Albany", 430], ["Ashburn", 778], ["Austin", 71], ["Bristol", 71], ["Buffalo", 124], ["Frankfurt", 613], ["Hartford", 44], ["Leeds", 47], ["Lyon", 68], ["Madison", 71], ["Montréal", 79], ["Omaha", 71], ["Ottawa", 47], ["Pittsburgh", 108], ["Portland", 124], ["Raleigh", 47], ["Sacramento", 71], ["Savannah", 68], ["Seattle", 553], ["Singapore", 102], ["St. Louis", 79], ["Tulsa", 47], ["Zürich", 74]]
- name: "Members of LAGs"
  input: "Which devices have interfaces that are members of a LAG, and how many such members has each?"
  expected_rows: [["fra-srv01", 2], ["fra-srv02", 2], ["fra-srv03", 2], ["fra-srv04", 2], ["fra-srv05", 2], ["fra-srv06", 2], ["fra-srv07", 2], ["fra-srv08", 2], ["fra-srv09", 2], ["fra-srv10", 2], ["fra-srv11", 2], ["fra-srv12", 2], ["fra-srv13", 2], ["fra-srv14", 2], ["fra-srv15", 2], ["fra-srv16", 2], ["fra-srv17", 2], ["iad-srv01", 2], ["iad-srv02", 2], ["iad-srv03", 2], ["iad-srv04", 2], ["iad-srv05", 2], ["iad-srv06", 2], ["iad-srv07", 2], ["iad-srv08", 2], ["iad-srv09", 2], ["iad-srv10", 2], ["iad-srv11", 2], ["iad-srv12", 2], ["iad-srv13", 2], ["iad-srv14", 2], ["iad-srv15", 2], ["iad-srv16", 2], ["iad-srv17", 2], ["iad-srv18", 2], ["iad-srv19", 2], ["iad-srv20", 2], ["iad-srv21", 2], ["iad-srv22", 2], ["iad-srv23", 2], ["iad-srv24", 2], ["iad-srv25", 2], ["iad-srv26", 2]]
- name: "Cables by status"
  input: "Count the cables in each status."
  expected_rows: [["connected", 1109], ["planned", 19]]
- name: "Unplugged power ports"
  input: "Which devices have a power port with no cable? One row for each device."
  expected_rows: []
- name: "Primary addresses"
  input: "List the devices at Albany that have a primary IPv4 address, with that address and its mask length as NetBox writes it."
  expected_rows: [["alb-ap01", "10.0.64.13/24"], ["alb-ap02", "10.0.64.18/24"], ["alb-con01", "10.0.64.9/24"], ["alb-core01", "10.0.64.4/24"], ["alb-core02", "10.0.64.5/24"], ["alb-pdu01", "10.0.64.7/24"], ["alb-pdu02", "10.0.64.8/24"], ["alb-pdu03", "10.0.64.14/24"], ["alb-pdu04", "10.0.64.15/24"], ["alb-pdu05", "10.0.64.19/24"], ["alb-pdu06", "10.0.64.20/24"], ["alb-rtr01", "10.0.64.2/24"], ["alb-rtr02", "10.0.64.3/24"], ["alb-sw01", "10.0.64.6/24"], ["alb-sw02", "10.0.64.10/24"], ["alb-sw03", "10.0.64.11/24"], ["alb-sw04", "10.0.64.12/24"], ["alb-sw05", "10.0.64.16/24"], ["alb-sw06", "10.0.64.17/24"]]
- name: "Addresses in a prefix"
  input: "List the IP addresses inside 10.0.64.0/24, as NetBox writes them."
  expected_rows: [["10.0.64.1/24"], ["10.0.64.10/24"], ["10.0.64.11/24"], ["10.0.64.12/24"], ["10.0.64.13/24"], ["10.0.64.14/24"], ["10.0.64.15/24"], ["10.0.64.16/24"], ["10.0.64.17/24"], ["10.0.64.18/24"], ["10.0.64.19/24"], ["10.0.64.2/24"], ["10.0.64.20/24"], ["10.0.64.3/24"], ["10.0.64.4/24"], ["10.0.64.5/24"], ["10.0.64.6/24"], ["10.0.64.7/24"], ["10.0.64.8/24"], ["10.0.64.9/24"]]
- name: "Addresses by status"
  input: "Count the IP addresses in each status."
  expected_rows: [["active", 860], ["dhcp", 85], ["reserved", 11]]
- name: "IPv6 prefixes"
  input: "How many prefixes are IPv6? Count them with a query."
  expected_rows: [[27]]
- name: "Addresses of a device"
  input: "List the IP addresses on the interfaces of alb-rtr01, as NetBox writes them, each with its interface."
  expected_rows: [["GigabitEthernet0/0/0", "100.64.0.9/29"], ["TenGigabitEthernet0/1/0.10", "10.0.64.2/24"], ["TenGigabitEthernet0/1/0.10", "2001:db8:1:a::1/64"], ["TenGigabitEthernet0/1/0.20", "10.0.66.2/23"], ["TenGigabitEthernet0/1/0.20", "2001:db8:1:14::1/64"], ["TenGigabitEthernet0/1/0.30", "10.0.68.2/24"], ["TenGigabitEthernet0/1/0.30", "2001:db8:1:1e::1/64"], ["TenGigabitEthernet0/1/0.40", "172.16.1.2/24"], ["TenGigabitEthernet0/1/2", "100.64.1.105/29"]]
- name: "One prefix in several VRFs"
  input: "Which VRFs have the prefix 172.16.1.0/24?"
  expected_rows: [["Guest"], ["Lab"]]
- name: "Prefixes by mask length"
  input: "Count the IPv4 prefixes of each mask length, with the length as a number."
  expected_rows: [[19, 23], [22, 2], [23, 21], [24, 66], [26, 1], [27, 1], [29, 46]]
- name: "VLANs by number"
  input: "Count the VLANs that use each VLAN ID."
  expected_rows: [[10, 23], [100, 2], [20, 21], [30, 21], [40, 21]]
- name: "Circuits by provider"
  input: "Count the circuits of each provider that has any."
  expected_rows: [["Brightpath Fibre", 6], ["Harbour Broadband", 7], ["Longline Carrier", 6], ["Meridian Transit", 19], ["Skyreach Internet", 8]]
- name: "Circuits that are not active"
  input: "List the circuit IDs of the circuits that are not active, with their status."
  expected_rows: [["LON-440517", "provisioning"], ["SKY-448436", "provisioning"]]
- name: "Circuit cost by provider"
  input: "What is the total monthly cost of each provider's circuits, in any status? Leave out providers with no recorded cost."
  expected_rows: [["Brightpath Fibre", 4075.43], ["Harbour Broadband", 5009.26], ["Longline Carrier", 13670.82], ["Meridian Transit", 23911.27], ["Skyreach Internet", 6505.86]]
- name: "Sites by headcount"
  input: "Which sites have a headcount over 100, and what is it?"
  expected_rows: [["Albany", 214], ["Seattle", 720]]
- name: "Devices by support tier"
  input: "Count the devices in each support tier, leaving out those with none."
  expected_rows: [["bronze", 141], ["gold", 19], ["silver", 79]]
- name: "Virtual CPUs by cluster"
  input: "For each cluster that has virtual machines, how many has it, and how many vCPUs do they have in total?"
  expected_rows: [["fra-prod", 59, 238.00], ["iad-prod", 83, 302.00]]
- name: "Devices by tenant"
  input: "Count the devices of each tenant. Leave out devices with no tenant and tenants with no devices."
  expected_rows: [["Corporate IT", 186], ["Logistics", 30], ["Research", 13], ["Retail", 65]]
- name: "Changes by user"
  input: "Count the entries in the whole change log for each user name."
  expected_rows: [["automation", 20], ["field-tech", 32], ["netops", 12], ["noc", 3]]
