// Clients include this for TF_TString.
#pragma once

#include "tensorflow/c/tf_tstring.h"
