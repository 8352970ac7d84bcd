load_from:
  - python_module:
      module_name: yanswers_dag.definitions
      location_name: yanswers
