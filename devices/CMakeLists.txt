if(SLUICE_VULKAN)
  set(gpu_sources
      vulkan/context.cc
      vulkan/gpu.cc
      vulkan/gpus.cc
      vulkan/kernels/contraction.cc
      vulkan/kernels/elementwise.cc
      vulkan/kernels/formula.cc
      vulkan/kernels/functions.cc
      vulkan/kernels/norms.cc
      vulkan/kernels/optimizers.cc
      vulkan/kernels/product.cc
      vulkan/kernels/random.cc
      vulkan/kernels/reduction.cc
      vulkan/kernels/registration.cc
      vulkan/kernels/rows.cc
      vulkan/kernels/shared.cc
      vulkan/kernels/window.cc
      vulkan/launch.cc
      vulkan/loader.cc
      vulkan/memory_pool.cc
      vulkan/stream.cc)
else()
  set(gpu_sources no_gpus.cc)
endif()

sluice_add_layer(
  devices
  SOURCES cpu/cpu_devices.cc cpu/topology.cc ${gpu_sources}
  DEPENDS core kernels
  USES Sluice::hwloc)
if(SLUICE_VULKAN)
  sluice_add_shaders(sluice_devices vulkan/shaders copy direct map random reduce tiles transpose)
endif()
