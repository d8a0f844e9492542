from . import optimize as optimize
from . import plots as plots
from . import search as search
from . import studies as studies
from .estimators.classifiers import LSSVC as LSSVC
from .estimators.classifiers import WolfClassifier as WolfClassifier
from .estimators.fitness import cv_error as cv_error
from .estimators.fitness import cv_objective as cv_objective
from .estimators.regressors import LSSVR as LSSVR
from .estimators.regressors import WolfRegressor as WolfRegressor
from .forecasting.forecaster import WolfForecaster as WolfForecaster
from .optimize.api import minimize as minimize
from .optimize.base import Optimizer as Optimizer
from .optimize.base import Result as Result
from .optimize.wolves import gwo as gwo
from .search.wolf_search import WolfSearchCV as WolfSearchCV
from .storage.model_file import load as load
from .storage.model_file import save as save
from .studies.results import Study as Study
from .studies.runner import study as study

__version__: str
