"""How each published file becomes a benchmark table. A recipe returns it with the target last."""

import io
import re
from collections.abc import Callable
from typing import Any, BinaryIO

import pandas as pd

Recipe = Callable[[BinaryIO], pd.DataFrame]


def snake_case(name: str) -> str:
    return re.sub(r"\W+", "_", name).lower()


def named(names: str, **options: Any) -> Recipe:
    """The recipe for a file that only needs our column names. `header=0` drops its own."""
    return lambda file: pd.read_csv(file, names=names.split(), **options)


def arff(file: BinaryIO) -> pd.DataFrame:
    header, rows = file.read().decode("latin-1").split("\n@data")
    attributes = re.findall(r"(?m)^@attribute ('.+?'|\S+)", header)
    names = [snake_case(attribute.strip("'")) for attribute in attributes]
    return pd.read_csv(io.StringIO(rows), names=names, comment="%", na_values="?")


def target_last(frame: pd.DataFrame, target: str) -> pd.DataFrame:
    return frame[[*frame.columns.drop(target), target]]


def california(file: BinaryIO) -> pd.DataFrame:
    """Totals become averages per household, as in scikit-learn's `fetch_california_housing`."""
    names = "longitude latitude age rooms bedrooms people households income value"
    blocks = named(names)(file)
    columns = {
        "MedInc": blocks.income,
        "HouseAge": blocks.age,
        "AveRooms": blocks.rooms / blocks.households,
        "AveBedrms": blocks.bedrooms / blocks.households,
        "Population": blocks.people,
        "AveOccup": blocks.people / blocks.households,
        "Latitude": blocks.latitude,
        "Longitude": blocks.longitude,
        "MedHouseVal": blocks.value / 100_000,
    }
    return pd.DataFrame(columns)


def concrete(file: BinaryIO) -> pd.DataFrame:
    frame = pd.read_csv(file, index_col=0)
    return frame.rename(columns={"age": "age_days", "compressive_strength": "strength_mpa"})


def energy(file: BinaryIO) -> pd.DataFrame:
    names = (
        "relative_compactness surface_area wall_area roof_area overall_height orientation "
        "glazing_area glazing_area_distribution heating_load cooling_load"
    )
    frame = pd.read_excel(file, engine="calamine", names=names.split())
    return frame.drop(columns="cooling_load")  # a second target


def kin8nm(file: BinaryIO) -> pd.DataFrame:
    return arff(file).rename(columns={"y": "distance"})


def auto_mpg(file: BinaryIO) -> pd.DataFrame:
    frame = pd.read_csv(file, sep=r"\s+", na_values="?")
    return target_last(frame.drop(columns="car_name"), "mpg")


def protein(file: BinaryIO) -> pd.DataFrame:
    names = (
        "rmsd total_surface_area nonpolar_exposed_area frac_area_exposed_nonpolar_residue "
        "frac_area_exposed_nonpolar_part mass_weighted_exposed_area avg_deviation_exposed_area "
        "euclidean_distance secondary_structure_penalty spatial_distribution_constraints"
    )
    return target_last(named(names, header=0)(file), "rmsd")


def houston_flights(file: BinaryIO) -> pd.DataFrame:
    """Only what is known at take-off. Cancelled and diverted flights have no arrival delay."""
    flights = pd.read_csv(file, low_memory=False).dropna(subset="ArrDelay")
    hour, minute = divmod(flights.DepTime, 100)  # 1430 is half past two
    columns = {
        "month": flights.Month,
        "day_of_month": flights.DayofMonth,
        "day_of_week": flights.DayOfWeek,
        "dep_minute_of_day": 60 * hour + minute,
        "dep_delay_min": flights.DepDelay,
        "taxi_out_min": flights.TaxiOut,
        "distance_miles": flights.Distance,
        "origin_is_iah": flights.Origin == "IAH",
        "arr_delay_min": flights.ArrDelay,
    }
    return pd.DataFrame(columns).astype(int)


def turbine_co(file: BinaryIO) -> pd.DataFrame:
    return pd.read_csv(file).drop(columns=["NOX", "year"])  # NOX is a second target


def ames(file: BinaryIO) -> pd.DataFrame:
    frame = pd.read_csv(file, index_col=0, keep_default_na=False)  # "None" is a label
    return target_last(frame, "Sale_Price")


def sonar(file: BinaryIO) -> pd.DataFrame:
    bands = [f"band_{number:02}" for number in range(1, 61)]
    return pd.read_csv(file, names=[*bands, "object"])


def ionosphere(file: BinaryIO) -> pd.DataFrame:
    pulses = [f"pulse{number:02}_{part}" for number in range(1, 18) for part in ("re", "im")]
    return pd.read_csv(file, names=[*pulses, "radar_return"])


def pima(file: BinaryIO) -> pd.DataFrame:
    names = (
        "pregnancies glucose blood_pressure skin_thickness insulin bmi diabetes_pedigree age "
        "diabetes"
    )
    frame = arff(file).set_axis(names.split(), axis="columns")
    return frame.assign(diabetes=(frame.diabetes == "tested_positive").astype(int))


def mammography(file: BinaryIO) -> pd.DataFrame:
    frame = named("attr1 attr2 attr3 attr4 attr5 attr6 calcification", quotechar="'")(file)
    return frame.assign(calcification=(frame.calcification == 1).astype(int))


def colon(file: BinaryIO) -> pd.DataFrame:
    frame = pd.read_csv(file)
    is_tumour = frame["labels"] == "t"
    diagnosis = is_tumour.map({True: "tumour", False: "normal"}).rename("diagnosis")
    genes = frame.drop(columns="labels").rename(columns=lambda name: name.replace("X", "gene_"))
    return pd.concat([genes, diagnosis], axis="columns")


def z_alizadeh_sani(file: BinaryIO) -> pd.DataFrame:
    frame = pd.read_excel(file, engine="calamine").rename(columns=snake_case)
    frame["sex"] = (frame["sex"] == "Male").astype(int)
    frame["vhd"] = frame["vhd"].map({"N": 0, "mild": 1, "Moderate": 2, "Severe": 3})
    frame["bbb"] = frame["bbb"].replace("N", "none")  # its three kinds have no order
    for name in frame.columns:
        if frame[name].isin(["Y", "N"]).all():
            frame[name] = (frame[name] == "Y").astype(int)
    return frame.rename(columns={"sex": "male"})


def pv_farm(file: BinaryIO) -> pd.DataFrame:
    frame = pd.read_csv(file, sep=";").rename(columns=snake_case)
    return frame.rename(columns={"ir": "irradiance", "t": "temperature", "class": "fault"})


def pjm_east_load(file: BinaryIO) -> pd.DataFrame:
    """Changes of the clock repeat or skip an hour. Repeats are averaged and gaps left empty."""
    frame = named("datetime load_mw", header=0, parse_dates=["datetime"])(file)
    return frame.groupby("datetime").mean().asfreq("h").reset_index()


def victoria_daily(file: BinaryIO) -> pd.DataFrame:
    days = pd.read_csv(file).groupby("Date")
    megawatt_hours = days.Demand.sum() / 2  # each row is half an hour
    columns = {
        "max_temperature": days.Temperature.max(),
        "min_temperature": days.Temperature.min(),
        "holiday": days.Holiday.any().astype(int),
        "demand_gwh": (megawatt_hours / 1000).round(3),
    }
    return pd.DataFrame(columns).reset_index(names="date")
