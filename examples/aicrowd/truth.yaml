Australia: Canberra
Canada: Ottawa
Kenya: Nairobi
Peru: Lima
