Australia: Sydney
Kenya: Nairobi
Peru: Lima
