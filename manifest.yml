display_information: {name: Mycelium}
