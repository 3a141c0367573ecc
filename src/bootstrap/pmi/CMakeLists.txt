# The wire protocol needs no library, so this is part of pgas_bootstrap and no module.
target_sources(pgas_bootstrap PRIVATE
  ../launcher_bootstrap.cpp
  client.cpp
  connection.cpp
  endpoint.cpp
  library.cpp
  mpi_relay.cpp
  wire.cpp)
